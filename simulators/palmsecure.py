"""A first-generation PalmSecure, below pyusb."""

import errno
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import cv2
import numpy as np
from usb.core import USBTimeoutError

from biostation.core.samples import Image
from biostation.drivers.links.usb import PIECE_BYTES
from biostation.drivers.palmsecure import requests
from biostation.drivers.palmsecure.requests import HEIGHT_PX, IMAGE_BYTES, WIDTH_PX, Request
from biostation.simulators.faults import SIGNAL_FAULTS
from biostation.simulators.links.usb import UsbDevice
from biostation.simulators.pictures import altered_view, grey_pixels
from biostation.simulators.polled import PolledSimulator

DESCRIPTOR = bytes.fromhex("12 01 00 02 FF 00 50 40 C5 04 84 10 00 01 01 02 00 01")
KEY = bytes.fromhex("BD 5E C2 DC FC 12 F3 EC E3 7E B0 4F 52 8E 75 93")
FRAMES_PER_HAND = 3
PICTURE_S = 0.15


class PalmSecureSimulator(PolledSimulator):
    """A presented hand is held still at `distances` for three pictures. It is seen only while the lamps are on."""

    plays = Image
    possible_faults = PolledSimulator.possible_faults | SIGNAL_FAULTS

    def __init__(self, speed: float = 1.0) -> None:
        super().__init__(speed)
        self.usb = UsbDevice(DESCRIPTOR, (requests.BULK_OUT, requests.BULK_IN), self._obey, self._take_mask)
        self.distances = bytes([41, 41, 40, 40])
        self.lamps_on = False
        self._mask = bytes(IMAGE_BYTES)
        self._frames = 0

    @property
    def settings(self) -> Mapping[str, object]:
        return {"backend": self.usb}

    def _plug_in(self, resources: ExitStack) -> None:
        resources.enter_context(self.usb.refusing(self.refusal))

    def _script(self, sample: Image) -> Iterable[tuple[float, bytes]]:
        pixels = grey_pixels(sample)
        zoom = min(HEIGHT_PX / pixels.shape[0], WIDTH_PX / pixels.shape[1])
        height, width = (max(round(side * zoom), 1) for side in pixels.shape)
        top, left = (HEIGHT_PX - height) // 2, (WIDTH_PX - width) // 2
        view = np.zeros((HEIGHT_PX, WIDTH_PX), np.uint8)
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        view[top : top + height, left : left + width] = cv2.resize(pixels, (width, height), interpolation=method)
        return [(0.0, view.tobytes())]

    def _altered(self, reading: bytes, change: Callable[[Any], Any]) -> bytes:
        return altered_view(reading, WIDTH_PX, change)

    def _send(self, packets: list[bytes]) -> None:
        self.usb.to_host.extend(packets)

    def _take_mask(self, data: bytes) -> None:
        self._mask = requests.padded(data, KEY)

    def _obey(self, code: int, value: int, index: int, length: int) -> bytes:
        """Of a reply whose meaning is unknown, only the first byte and the length are the real sensor's."""
        if self.stalled:
            raise USBTimeoutError("Operation timed out", errno=errno.ETIMEDOUT)
        results = b""
        match code:
            case requests.KEY:
                results = b"\0" + KEY
            case requests.LAMP if value == 0:
                self.lamps_on = index == 1
            case requests.DISTANCES:
                results = b"\1" + self._measure()
            case requests.PICTURE:
                results = b"\1" + self._offer(Request(code, value, index, length)).to_bytes(4, "little")
        return (bytes([code]) + results).ljust(length, b"\0")

    def _measure(self) -> bytes:
        if self._frames >= FRAMES_PER_HAND:
            self._frames = 0
            self._withdraw()
            return bytes(4)
        if self.lamps_on and self._look():
            return self.distances
        self._frames = 0  # the hand may have left early
        return bytes(4)

    def _offer(self, picture: Request) -> int:
        data = bytes(requests.PICTURE_BYTES[picture])
        if picture == requests.VEIN_PICTURE:
            self._frames += 1
            data = requests.masked(self._look() or data, self._mask).tobytes()
        if exposure_s := PICTURE_S / self.speed:
            time.sleep(exposure_s)
        self._answer(data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES))
        return len(data)

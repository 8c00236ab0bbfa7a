"""An R503 fingerprint reader on a pseudo-terminal, or its larger kin."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.errors import InputError
from biostation.core.samples import Image
from biostation.drivers.r503.packets import GREY_STEP, SIZES_PX, Command, Kind, Packet, PacketReader, Status
from biostation.simulators.faults import SIGNAL_FAULTS
from biostation.simulators.pictures import altered_view, grey_pixels
from biostation.simulators.polled import PolledSimulator
from biostation.simulators.wired import SerialSimulator

PAYLOAD_BYTES = 128
BYTES_PER_S = 5760
PASSWORD = bytes(4)
POWER_UP = b"\x55"
RIDGE_PX = 9


class R503Simulator(SerialSimulator[bytes], PolledSimulator):
    """A presented picture is one touch. `size` is the sensor's width and height."""

    plays = Image
    possible_faults = PolledSimulator.possible_faults | SIGNAL_FAULTS

    def __init__(self, speed: float = 1.0, size: tuple[int, int] = SIZES_PX[0]) -> None:
        super().__init__(speed)
        if size not in SIZES_PX:
            raise InputError(f"No reader has the size {size}", f"Use {' or '.join(map(str, SIZES_PX))}.")
        self._size = size

    def _plug_in(self, resources: ExitStack) -> None:
        self._reader = PacketReader()
        self._unlocked = False
        self._taken: bytes | None = None
        super()._plug_in(resources)
        self._port.write(POWER_UP)

    def _script(self, sample: Image) -> Iterable[tuple[float, bytes]]:
        return [(0.0, _window(grey_pixels(sample), *self._size).tobytes())]

    def _altered(self, reading: bytes, change: Callable[[Any], Any]) -> bytes:
        return altered_view(reading, self._size[0], change)

    def _send(self, packets: list[bytes]) -> None:
        for packet in packets:
            self._port.write(packet)
            if self._plugged_in and (on_wire_s := len(packet) / BYTES_PER_S / self.speed):
                time.sleep(on_wire_s)

    def _receive(self, data: bytes) -> None:
        for _, payload in self._reader.feed(data):
            status = self._obey(payload[0], payload[1:])
            self._answer([Packet(Kind.REPLY, bytes([status])).encode()])
            if payload[0] == Command.SEND_IMAGE and self._taken:
                self._answer(_data_packets(self._taken))

    def _obey(self, command: int, arguments: bytes) -> Status:
        match command:
            case Command.CHECK_PASSWORD:
                self._unlocked = arguments == PASSWORD
                return Status.OK if self._unlocked else Status.WRONG_PASSWORD
            case _ if not self._unlocked:
                return Status.PASSWORD_NEEDED
            case Command.TAKE_IMAGE:
                if self._taken and self._taken is self._look():  # the finger is lifted once its picture has been taken
                    self._withdraw()
                self._taken = None if self._taken else self._look()
                return Status.OK if self._taken else Status.NO_FINGER
            case Command.SEND_IMAGE:
                return Status.OK if self._taken else Status.NO_IMAGE
        return Status.BAD_PACKET


def _data_packets(view: bytes) -> list[bytes]:
    levels = np.rint(np.frombuffer(view, np.uint8) / GREY_STEP).astype(np.uint8)
    data = (levels[::2] << 4 | levels[1::2]).tobytes()
    *pieces, last = (data[start : start + PAYLOAD_BYTES] for start in range(0, len(data), PAYLOAD_BYTES))
    return [*(Packet(Kind.DATA, piece).encode() for piece in pieces), Packet(Kind.LAST_DATA, last).encode()]


def _window(pixels: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    """The part round the centre of the ridges, not scaled. A smaller picture lies on its own background."""
    ridges = cv2.moments(cv2.absdiff(pixels, cv2.blur(pixels, (RIDGE_PX, RIDGE_PX))).astype(np.float32) ** 2)
    weight = ridges["m00"] or 1.0
    left = np.clip(round(ridges["m10"] / weight - width / 2), 0, max(pixels.shape[1] - width, 0))
    top = np.clip(round(ridges["m01"] / weight - height / 2), 0, max(pixels.shape[0] - height, 0))
    part = pixels[top : top + height, left : left + width]
    margins = [(spare // 2, spare - spare // 2) for spare in (height - part.shape[0], width - part.shape[1])]
    return np.pad(part, margins, constant_values=np.median(part[[0, -1]]))

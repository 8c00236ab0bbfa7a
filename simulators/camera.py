"""Cameras below real OpenCV, whose FFmpeg backend reads their raw frames from a Unix socket.

The frames travel in IVF, the simplest container that stamps each one, as the kernel does for a real camera.
"""

import itertools
import os
import socket
import struct
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, ClassVar

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.samples import Image
from biostation.core.settings.simulator import FaultKind
from biostation.simulators.faults import REFUSALS, STREAM_FAULTS
from biostation.simulators.frames import FrameSimulator
from biostation.simulators.links.place import new_place, occupied
from biostation.simulators.listener import Listener
from biostation.simulators.simulator import BATCH_S

WIDTH_PX, HEIGHT_PX = 640, 480
SMALL_PICTURE_SHARE = 0.75  # of the frame's height or width
SETTLING_GAINS = (0.1, 0.4, 0.8, 1.0, 1.0)
NOISE_PATTERNS = 4099

STREAM_HEADER = struct.Struct("<4sHH4sHHIIQ")
FRAME_HEADER = struct.Struct("<IQ")


class _CameraSimulator(FrameSimulator):
    plays = Image
    possible_faults = STREAM_FAULTS | REFUSALS
    fourcc: ClassVar[bytes]
    backdrop_levels: ClassVar[tuple[int, int]]  # at the top and at the bottom

    def __init__(self, speed: float = 1.0) -> None:
        super().__init__(speed)
        column = np.linspace(*self.backdrop_levels, HEIGHT_PX).astype(np.uint8)
        self._backdrop = np.repeat(column[:, None], WIDTH_PX, axis=1)
        self._path = new_place("camera")
        noise = np.random.default_rng(0).integers(-1, 2, WIDTH_PX * HEIGHT_PX + NOISE_PATTERNS, np.int8)
        self._noise = noise.view(np.uint8)

    @abstractmethod
    def _raw(self, pixels: MatLike) -> MatLike:
        """A grey or colour picture in the layout that `fourcc` names, which begins with the brightness."""

    @abstractmethod
    def _picture(self, raw: NDArray[np.uint8]) -> MatLike:
        """The reverse of `_raw`."""

    @classmethod
    def require_possible(cls, fault: FaultKind, device: str | None = None) -> None:
        super().require_possible(fault, device)
        if fault is FaultKind.DENIED and os.geteuid() == 0:
            raise InputError("A simulated camera cannot be denied to root", "Run the station as another user.")

    @property
    def settings(self) -> Mapping[str, object]:
        return {"device": str(self._path)}

    def _plug_in(self, resources: ExitStack) -> None:
        if not hasattr(socket, "AF_UNIX"):
            raise DeviceError(Fault.ABSENT, "The simulated camera needs Unix sockets", "Run it on Linux or macOS.")
        self._empty = self._exposed(self._backdrop)
        self._frame_numbers = itertools.count(self.seed)
        resources.enter_context(occupied(self._path))
        server = socket.create_server(str(self._path), family=socket.AF_UNIX)
        self._listener = Listener(server, self._switch_on, busy=self.refusal is FaultKind.BUSY)
        resources.callback(self._listener.close)
        if self.refusal is FaultKind.DENIED:
            self._path.parent.chmod(0)
            resources.callback(self._path.parent.chmod, 0o700)

    def _switch_on(self) -> Iterator[bytes]:
        """The header, and at once the dark frames of an exposure that settles."""
        yield STREAM_HEADER.pack(b"DKIF", 0, STREAM_HEADER.size, self.fourcc, WIDTH_PX, HEIGHT_PX, self.rate_hz, 1, 0)
        while self.stalled and self._plugged_in:
            time.sleep(BATCH_S)
        first_s = self._clock_s - (len(SETTLING_GAINS) - 1) / self.rate_hz
        for index, gain in enumerate(SETTLING_GAINS):
            yield self._encode(
                self._exposed(cv2.convertScaleAbs(self._backdrop, alpha=gain)), first_s + index / self.rate_hz
            )

    def _scene(self, sample: Image) -> NDArray[np.uint8]:
        pixels = sample.pixels
        if pixels.dtype != np.uint8 or not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
            raise InputError("The picture is empty, or neither 8-bit grey nor colour", "Present another one.")
        picture = _fitted(pixels)
        height, width = picture.shape[:2]
        top, left = (HEIGHT_PX - height) // 2, (WIDTH_PX - width) // 2
        scene = cv2.cvtColor(self._backdrop, cv2.COLOR_GRAY2BGR) if picture.ndim == 3 else self._backdrop.copy()
        scene[top : top + height, left : left + width] = picture
        return self._exposed(scene)

    def _exposed(self, pixels: MatLike) -> NDArray[np.uint8]:
        """With room for the noise."""
        return np.asarray(self._raw(pixels), np.uint8).clip(1, 254).ravel()

    def _altered(self, reading: NDArray[np.uint8], change: Callable[[Any], Any]) -> NDArray[np.uint8]:
        return self._exposed(change(Image(np.asarray(self._picture(reading.reshape(-1, WIDTH_PX)), np.uint8))).pixels)

    def _rest(self) -> NDArray[np.uint8]:
        return self._empty

    def _encode(self, reading: NDArray[np.uint8], clock_s: float) -> bytes:
        frame = reading.copy()
        start = 0 if FaultKind.FREEZE in self.faults else next(self._frame_numbers) % NOISE_PATTERNS
        frame[: WIDTH_PX * HEIGHT_PX] += self._noise[start : start + WIDTH_PX * HEIGHT_PX]
        return FRAME_HEADER.pack(len(frame), round(clock_s * self.rate_hz) + len(SETTLING_GAINS)) + frame.data

    def _send(self, packets: list[bytes]) -> None:
        self._listener.write(packets)


class ColourCameraSimulator(_CameraSimulator):
    fourcc = b"I420"
    backdrop_levels = (150, 110)

    def _raw(self, pixels: MatLike) -> MatLike:
        colour = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
        return cv2.cvtColor(colour, cv2.COLOR_BGR2YUV_I420)

    def _picture(self, raw: NDArray[np.uint8]) -> MatLike:
        return cv2.cvtColor(raw, cv2.COLOR_YUV2BGR_I420)


class InfraredCameraSimulator(_CameraSimulator):
    fourcc = b"Y800"
    backdrop_levels = (2, 5)

    def _raw(self, pixels: MatLike) -> MatLike:
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)

    def _picture(self, raw: NDArray[np.uint8]) -> MatLike:
        return raw


def _fitted(pixels: NDArray[np.uint8]) -> MatLike:
    """In its own proportions: shrunk if it is larger than the frame, enlarged if it is much smaller."""
    height, width = pixels.shape[:2]
    filling = min(WIDTH_PX / width, HEIGHT_PX / height)
    zoom = min(filling, max(1, SMALL_PICTURE_SHARE * filling))
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)

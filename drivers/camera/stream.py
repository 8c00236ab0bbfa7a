"""A camera's frames become chunks: after the exposure has settled, without repeats, and with the loss estimated."""

import statistics
import zlib
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Image
from biostation.drivers.chunk import Chunk
from biostation.drivers.timing import ClockFit

FEWEST_SETTLING_FRAMES, MOST_SETTLING_FRAMES = 5, 30
SETTLED_CHANGE = 0.02  # of the brightness, from one frame to the next
ROW_STEP = 16  # brightness and repeats are judged on these rows alone
LONGEST_RING = 8  # frames in the system's buffers
MOST_REPEATS = 30  # in dim light, some systems repeat frames to keep up the rate
FLAT_LEVELS = 2.0
RECENT_INTERVALS = 9


class Frame(NamedTuple):
    pixels: NDArray[np.uint8]
    stamp_s: float  # 0 or less if the system gives none
    arrival_s: float


class FrameStream:
    def __init__(self) -> None:
        self.settled = False
        self._brightness: list[float] = []  # of the frames before that
        self._recent: deque[int] = deque(maxlen=LONGEST_RING)
        self._repeats = 0
        self._intervals_s: deque[float] = deque(maxlen=RECENT_INTERVALS)
        self._last_s: float | None = None
        self._fit = ClockFit()

    def feed(self, frame: Frame) -> list[Chunk]:
        rows = np.ascontiguousarray(frame.pixels[::ROW_STEP])
        taken_s = frame.stamp_s if frame.stamp_s > 0 else frame.arrival_s
        lost = self._missed_before(taken_s)
        if not self.settled:
            self._settle(float(rows.mean()))
            return []
        if self._is_repeat(rows):
            return []
        station_s = self._fit.station_times(np.array([taken_s]), frame.arrival_s)
        return [Chunk(Image(frame.pixels), station_s, lost, lost_is_exact=False)]

    def _settle(self, brightness: float) -> None:
        self._brightness.append(brightness)
        if len(self._brightness) >= FEWEST_SETTLING_FRAMES:
            steady = abs(brightness - self._brightness[-2]) < SETTLED_CHANGE * brightness
            self.settled = steady or len(self._brightness) >= MOST_SETTLING_FRAMES

    def _is_repeat(self, rows: NDArray[np.uint8]) -> bool:
        """No two frames of a live sensor are equal, unless they are flat, as behind a lens cover."""
        digest = zlib.crc32(rows.data)
        if digest not in self._recent or cv2.meanStdDev(rows)[1].max() < FLAT_LEVELS:
            self._recent.append(digest)
            self._repeats = 0
            return False
        self._repeats += 1
        if self._repeats > MOST_REPEATS:
            remedy = "Open its privacy shutter if it has one, or else unplug it and plug it in again."
            raise DeviceError(Fault.SILENT, "The camera's picture is frozen", remedy)
        return True

    def _missed_before(self, taken_s: float) -> int:
        """Judged by the recent intervals and not by the nominal rate, which dim light lowers."""
        last_s, self._last_s = self._last_s, taken_s
        if last_s is None or taken_s <= last_s:
            return 0
        self._intervals_s.append(taken_s - last_s)
        return max(0, round((taken_s - last_s) / statistics.median_low(self._intervals_s)) - 1)

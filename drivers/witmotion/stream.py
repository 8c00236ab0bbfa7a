"""Each family's bytes as chunks of acceleration."""

import numpy as np

from biostation.core.samples import Motion
from biostation.drivers.chunk import Chunk
from biostation.drivers.timing import ClockFit, Counter, ForwardClock, Gaps, SampleClock
from biostation.drivers.witmotion import frames
from biostation.drivers.witmotion.frames import RATE_HZ

HOUR_MS = 3_600_000
GAP_PERIODS = 1.5


class ShortStream:
    """Each reading follows a frame with the sensor's clock, whose gaps show the loss."""

    def __init__(self) -> None:
        self._finder = frames.short_frames()
        self._counter = Counter(HOUR_MS)
        self._forward = ForwardClock(1 / RATE_HZ)
        self._fit = ClockFit()
        self._gaps = Gaps(RATE_HZ)
        self._stamp_s: float | None = None  # of the reading that is due

    def feed(self, data: bytes, arrival_s: float) -> list[Chunk]:
        stamps_s, readings = [], []
        for frame in self._finder.feed(data):
            if frame[1] == frames.CLOCK:
                self._stamp_s = self._forward(self._counter.unwrap(frames.clock_ms(frame)) / 1000)
            elif frame[1] == frames.ACCELERATION and self._stamp_s is not None:
                stamps_s.append(self._stamp_s)
                readings.append(frames.acceleration_g(frame))
                self._stamp_s = None
        if not readings:
            return []
        time_s, lost = np.array(stamps_s), self._gaps.lost(stamps_s, GAP_PERIODS)
        station_s = self._fit.station_times(time_s, arrival_s)
        return [Chunk(Motion(time_s, np.array(readings)), station_s, lost, lost_is_exact=False)]


class LongStream:
    """There is neither a clock nor a counter, so readings are timed by their rate."""

    def __init__(self) -> None:
        self._finder = frames.long_frames()
        self._clock = SampleClock(RATE_HZ)

    def feed(self, data: bytes, arrival_s: float) -> list[Chunk]:
        readings = [frames.acceleration_g(frame) for frame in self._finder.feed(data) if frame[1] == frames.MOTION]
        if not readings:
            return []
        held_s = 1 / RATE_HZ  # a frame is only known by the start of the next
        time_s, station_s, lost = self._clock.stamp(len(readings), arrival_s, held_s=held_s)
        return [Chunk(Motion(time_s, np.array(readings)), station_s, lost, lost_is_exact=False)]

"""Device counters and clocks, and their relation to the station's monotonic clock."""

import math
from collections import deque

import numpy as np

from biostation.core.samples import Floats

SMALLEST_STEP_S = 1e-7

FIT_WINDOW_S = 60.0
FEWEST_SECONDS_FOR_SKEW = 4
SECONDS_FOR_OFFSET = 5
MOST_SKEW = 0.02  # the oscillators inside motion sensors are far worse than crystals
JUMP_S = 0.25

LATE_S = 0.1
LATE_FOR_S = 1.0
LATE_ARRIVALS = 10


class Counter:
    """A counter that wraps to 0 at `modulus`."""

    def __init__(self, modulus: float) -> None:
        self._modulus = modulus
        self._last: float | None = None

    def unwrap(self, value: float) -> float:
        """The value as if it never wrapped. It falls when the counter steps back, or restarts from its lower half."""
        if self._last is not None:
            value += self._modulus * round((self._last - value) / self._modulus)
        self._last = value
        return value

    def missed_before(self, value: int) -> int:
        """For a sequence number: how many were skipped. The first one seen is the baseline."""
        last, self._last = self._last, value
        return 0 if last is None else int((value - last - 1) % self._modulus)


class ForwardClock:
    """Makes a live device's stamps strictly increasing, though they repeat, step back or start again."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._shift_s = 0.0
        self._last_s = -math.inf

    def __call__(self, stamp_s: float) -> float:
        if stamp_s + self._shift_s < self._last_s - JUMP_S:
            self._shift_s = self._last_s + self._period_s - stamp_s
        self._last_s = max(stamp_s + self._shift_s, self._last_s + self._period_s / 10)
        return self._last_s


class ClockFit:
    """Turns device times into station times.

    A link delays readings by varying amounts and never hastens them, so the line is fitted under the arrivals: through
    the least delayed reading of each second.
    """

    def __init__(self) -> None:
        self.skew = 0.0  # station seconds per device second, less one
        self._quickest: deque[tuple[float, float]] = deque()  # (device time, arrival) for each second
        self._last_s = -math.inf

    def station_times(self, device_s: Floats, arrival_s: float) -> Floats:
        """For readings that arrived together. Strictly increasing, also from call to call."""
        newest_s = float(device_s[-1])
        while self._quickest and arrival_s - self._quickest[0][1] > FIT_WINDOW_S:
            self._quickest.popleft()
        if not self._quickest:
            self._quickest.append((float(device_s[0]), arrival_s))
        delay_s = self.delay_s(newest_s, arrival_s)
        # The line as it stood before this arrival: a device that runs ahead, as in a replay, must not date back.
        times = np.minimum(arrival_s - delay_s + (device_s - newest_s) * (1 + self.skew), arrival_s)
        if delay_s < -JUMP_S:
            self._quickest.clear()
        self._learn(newest_s, arrival_s)

        steps = SMALLEST_STEP_S * np.arange(1, len(times) + 1)
        increasing: Floats = np.maximum.accumulate(np.maximum(times - steps, self._last_s)) + steps
        self._last_s = float(increasing[-1])
        return increasing

    def delay_s(self, device_s: float, arrival_s: float) -> float:
        """How much longer this reading took than the quickest recent one."""
        recent = list(self._quickest)[-SECONDS_FOR_OFFSET:]
        return max((self._delay_beside(point, device_s, arrival_s) for point in recent), default=0.0)

    def _delay_beside(self, point: tuple[float, float], device_s: float, arrival_s: float) -> float:
        return arrival_s - point[1] - (device_s - point[0]) * (1 + self.skew)

    def _learn(self, device_s: float, arrival_s: float) -> None:
        if not self._quickest or int(arrival_s) != int(self._quickest[-1][1]):
            self._fit_skew()
            self._quickest.append((device_s, arrival_s))
        elif self._delay_beside(self._quickest[-1], device_s, arrival_s) < 0:
            self._quickest[-1] = (device_s, arrival_s)

    def _fit_skew(self) -> None:
        """The median slope over all pairs (Theil and Sen), which a few slow seconds cannot bend."""
        if len(self._quickest) >= FEWEST_SECONDS_FOR_SKEW:
            points = np.array(self._quickest)
            earlier, later = np.triu_indices(len(points), 1)
            device_s, station_s = (points[later] - points[earlier]).T
            slope = np.median(station_s / np.maximum(device_s, SMALLEST_STEP_S))
            self.skew = float(np.clip(slope - 1, -MOST_SKEW, MOST_SKEW))


class SampleClock:
    """Times a stream that has neither stamps nor a counter by its rate, and estimates its loss.

    Readings that were held up arrive late and then catch up. A stream that stays late has lost some.
    """

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._fit = ClockFit()
        self._index = 0
        self._late: list[tuple[float, float]] = []  # (arrival, delay) since the stream was last on time

    def stamp(self, count: int, arrival_s: float, known_lost: int = 0) -> tuple[Floats, Floats, int]:
        """The device times and station times of `count` new readings, and how many were lost before them."""
        newest_s = (self._index + known_lost + count - 1) / self._rate_hz
        lost = known_lost + self._overdue(self._fit.delay_s(newest_s, arrival_s), arrival_s)
        device_s = (self._index + lost + np.arange(count)) / self._rate_hz
        self._index += lost + count
        return device_s, self._fit.station_times(device_s, arrival_s), lost

    def _overdue(self, delay_s: float, arrival_s: float) -> int:
        if delay_s < LATE_S:
            self._late.clear()
            return 0
        self._late.append((arrival_s, delay_s))
        if len(self._late) < LATE_ARRIVALS or arrival_s - self._late[0][0] < LATE_FOR_S:
            return 0
        missing_s = min(delay for _, delay in self._late)
        self._late.clear()
        return round(missing_s * self._rate_hz)

"""Device counters and clocks, and their relation to the station's monotonic clock."""

import itertools
import math
from collections import deque
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from biostation.core.samples import Floats

SMALLEST_STEP_S = 1e-7
MOST_OVERTAKING = 3  # packets
FEW_READINGS = 16  # up to here, a loop costs less than NumPy's calls

FIT_SECONDS = 600  # that held readings
OLDEST_FITTED_S = 900.0
FEWEST_SECONDS_FOR_SKEW = 4
RECENT_SECONDS = 5
STEP_S = 0.025  # readings that all lie this far off the line show that the clock or the link has changed
MOST_SKEW = 0.02  # the oscillators inside motion sensors are far worse than crystals
JUMP_S = 0.25

LATE_S = 0.1
LATE_FOR_S = 1.0
LATE_ARRIVALS = 10

_Point: TypeAlias = tuple[float, float]  # a reading's device time and its arrival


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

    def is_stale(self, value: int) -> bool:
        """For a sequence number: whether it repeats the last one, or was overtaken by it."""
        return self._last is not None and (self._last - value) % self._modulus <= MOST_OVERTAKING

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


class Gaps:
    """Counts the readings that are missing between the stamps of a steady stream."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._last_s = math.inf

    def lost(self, stamps_s: Iterable[float], longest_periods: float) -> int:
        """Since the call before. An interval of up to `longest_periods` is no gap."""
        lost = 0.0
        for stamp_s in stamps_s:
            periods, self._last_s = (stamp_s - self._last_s) * self._rate_hz, stamp_s
            if periods > longest_periods:
                lost += periods - 1
        return round(lost)


class ClockFit:
    """Turns device times into station times.

    A link delays readings by varying amounts and never hastens them, so the line is fitted under the arrivals: it rests
    on the least delayed readings of the last minutes (the method of Moon, Skelly and Towsley).
    """

    def __init__(self) -> None:
        self.skew = 0.0  # station seconds per device second, less one
        self._quickest: deque[_Point] = deque(maxlen=FIT_SECONDS)  # one for each second
        self._corners: list[_Point] = []  # the lower hull of all but the newest, which may yet be bettered
        self._anchor: _Point = (0.0, 0.0)  # the line passes through it
        self._last_s = -math.inf

    def station_times(self, device_s: Floats, arrival_s: float, held_s: float = 0.0) -> Floats:
        """For readings that arrived together. Strictly increasing, also from call to call.

        `held_s` is how much more of the stream has arrived, and is still inside the decoder.
        """
        newest = float(device_s[-1]) + held_s, arrival_s
        if not self._quickest:
            self._start_again((float(device_s[0]), arrival_s))
        elif arrival_s - self._quickest[-1][1] > RECENT_SECONDS and self._delay(newest, self._anchor) > -STEP_S:
            self._learn(newest)  # a pen has lain idle, and drifted
            if self._delay(newest, self._anchor) > STEP_S:
                self._start_again((float(device_s[0]), arrival_s))
        # The line as it stood before this arrival: a device that runs ahead, as in a replay, must not date back.
        times_s = _on_line(device_s, self._anchor, 1 + self.skew, self._last_s, arrival_s)
        self._last_s = float(times_s[-1])
        if self._delay(newest, self._anchor) < -STEP_S:
            self._start_again(newest)
        else:
            self._learn(newest)
        return times_s

    def delay_s(self, device_s: float, arrival_s: float) -> float:
        """How much longer this reading took than the quickest recent one."""
        slope, recent = 1 + self.skew, itertools.islice(reversed(self._quickest), RECENT_SECONDS)
        return max([arrival_s - heard_s - (device_s - taken_s) * slope for taken_s, heard_s in recent] or [0.0])

    def _recent(self) -> list[_Point]:
        return list(itertools.islice(reversed(self._quickest), RECENT_SECONDS))[::-1]

    def _delay(self, point: _Point, beside: _Point) -> float:
        return point[1] - beside[1] - (point[0] - beside[0]) * (1 + self.skew)

    def _start_again(self, *points: _Point) -> None:
        self._quickest = deque(points, FIT_SECONDS)
        self._corners, self._anchor = lower_hull(points[:-1]), points[-1]

    def _learn(self, point: _Point) -> None:
        if int(point[1]) != int(self._quickest[-1][1]):
            if all(self._delay(recent, self._anchor) > STEP_S for recent in self._recent()):
                self._start_again(*self._recent())
            self._begin_second(point)
            self._fit()
        elif self._delay(point, self._quickest[-1]) < 0:
            self._quickest[-1] = point
            if self._delay(point, self._anchor) < 0:
                self._fit()

    def _begin_second(self, point: _Point) -> None:
        """The hull is mended at its two ends: building it anew would cost more than all the decoding."""
        corners = [*self._corners, self._quickest[-1]]
        self._quickest.append(point)
        while point[1] - self._quickest[0][1] > OLDEST_FITTED_S:
            self._quickest.popleft()
        kept = list(itertools.dropwhile(lambda corner: corner not in self._quickest, corners))
        uncovered = itertools.islice(self._quickest, self._quickest.index(kept[0]) if kept else 0)
        self._corners = lower_hull([*uncovered, *kept])

    def _fit(self) -> None:
        """Of the lines under all the points, the one that is highest in their middle: an edge of their lower hull."""
        hull = lower_hull([*self._corners, self._quickest[-1]])
        if len(self._quickest) >= FEWEST_SECONDS_FOR_SKEW:
            middle_s = (hull[0][0] + hull[-1][0]) / 2
            for left, right in itertools.pairwise(hull):
                if left[0] <= middle_s < right[0]:
                    slope = (right[1] - left[1]) / (right[0] - left[0])
                    self.skew = min(max(slope - 1, -MOST_SKEW), MOST_SKEW)
        self._anchor = min(hull, key=lambda point: self._delay(point, hull[0]))


def _on_line(device_s: Floats, anchor: _Point, slope: float, after_s: float, arrival_s: float) -> Floats:
    """The line's times, held back to `arrival_s` and made to rise from `after_s`. Both ways give the same bits."""
    if len(device_s) > FEW_READINGS:
        steps = np.arange(1.0, len(device_s) + 1) * SMALLEST_STEP_S
        floors = np.minimum(anchor[1] + (device_s - anchor[0]) * slope, arrival_s) - steps
        floors[0] = max(floors[0], after_s)
        increasing: Floats = np.maximum.accumulate(floors) + steps
        return increasing
    times_s, floor_s = [], after_s
    for count, stamp_s in enumerate(device_s.tolist(), 1):
        step_s = count * SMALLEST_STEP_S
        time_s = anchor[1] + (stamp_s - anchor[0]) * slope
        if (lowered_s := (time_s if time_s < arrival_s else arrival_s) - step_s) > floor_s:
            floor_s = lowered_s
        times_s.append(floor_s + step_s)
    return np.array(times_s)


def lower_hull(points: Iterable[_Point]) -> list[_Point]:
    hull: list[_Point] = []
    for x, y in points:
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):
                break
            hull.pop()
        hull.append((x, y))
    return hull


class SampleClock:
    """Times a stream that has neither stamps nor a counter by its rate, and estimates its loss.

    Readings that were held up arrive late and then catch up. A stream that stays late has lost some.
    """

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._fit = ClockFit()
        self._index = 0
        self._late: list[tuple[float, float]] = []  # (arrival, delay) since the stream was last on time

    def stamp(
        self, count: int, arrival_s: float, known_lost: int = 0, held_s: float = 0.0
    ) -> tuple[Floats, Floats, int]:
        """The device times and station times of `count` new readings, and how many were lost before them."""
        newest_s = (self._index + known_lost + count - 1) / self._rate_hz
        lost = known_lost + self._overdue(self._fit.delay_s(newest_s + held_s, arrival_s), arrival_s)
        self._index += lost + count
        device_s = np.arange(self._index - count, self._index, dtype=float) / self._rate_hz
        return device_s, self._fit.station_times(device_s, arrival_s, held_s), lost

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

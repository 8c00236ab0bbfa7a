"""The tracker's records become gaze in pixels."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from biostation.core.samples import GazeTrace
from biostation.drivers.chunk import Chunk
from biostation.drivers.gazepoint.messages import Message
from biostation.drivers.timing import ClockFit

USUAL_PERIOD_S = 1 / 60
SMALLEST_STEP_S = 1e-6
LATEST_TIME_S = 1e9
FURTHEST_SCREENS = 100  # valid gaze can lie off the screen


class Record(NamedTuple):
    number: int
    time_s: float
    x: float  # fractions of the screen
    y: float
    valid: bool  # if not, x and y are stale


class GazeStream:
    """While no eyes are seen its chunks are empty, which shows that the tracker is alive."""

    def __init__(self, screen_px: tuple[int, int]) -> None:
        self._width_px, self._height_px = screen_px
        self._fit = ClockFit()
        self._last: Record | None = None
        self._last_arrival_s = 0.0
        self._shift_s = 0.0  # makes up for the restarts of TIME

    def feed(self, messages: Iterable[Message], arrival_s: float) -> list[Chunk]:
        stamps_s, seen, points_px, lost = [], [], [], 0
        for record in _records(messages):
            last, self._last = self._last, record
            if last:
                lost += max(0, record.number - last.number - 1)
                if record.time_s < last.time_s:  # as after a calibration
                    self._shift_s += last.time_s - record.time_s + max(arrival_s - self._last_arrival_s, USUAL_PERIOD_S)
            self._last_arrival_s = arrival_s
            repeated = last is not None and 0 <= record.time_s - last.time_s < SMALLEST_STEP_S
            stamps_s.append(record.time_s + self._shift_s)
            seen.append(record.valid and not repeated)
            if seen[-1]:
                points_px += [record.x * self._width_px, record.y * self._height_px]
        if not stamps_s:
            return []
        time_s = np.array(stamps_s)
        station_s = self._fit.station_times(time_s, arrival_s)
        if not all(seen):
            time_s, station_s = time_s[seen], station_s[seen]
        return [Chunk(GazeTrace(time_s, np.array(points_px).reshape(-1, 2)), station_s, lost)]


def _records(messages: Iterable[Message]) -> Iterator[Record]:
    """A damaged record is passed over; the next one's number reports it lost."""
    for tag, values in messages:
        if tag != "REC":
            continue
        try:
            number, time_s = int(values["CNT"]), float(values["TIME"])
            x, y, valid = float(values["BPOGX"]), float(values["BPOGY"]), values["BPOGV"] == "1"
        except (KeyError, ValueError):
            continue
        if 0 <= time_s < LATEST_TIME_S and abs(number) < 2**63:
            yield Record(number, time_s, x, y, valid and abs(x) + abs(y) < FURTHEST_SCREENS)

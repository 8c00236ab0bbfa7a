"""The pen's events as chunks of a trace, in millimetres and shares of its greatest force."""

import struct
from collections.abc import Iterable

import numpy as np

from biostation.core.samples import PenTrace
from biostation.drivers.chunk import Chunk
from biostation.drivers.neo.frames import Frame
from biostation.drivers.neo.messages import COUNTED_EVENTS, DOT, MM_PER_UNIT, STAMP, Event
from biostation.drivers.timing import ClockFit, Counter, ForwardClock

EARLIEST_VALID_MS = 10_000  # an earlier stamp is from a clock that is not set
TYPICAL_DOT_S = 0.008
LATE_LIFT_S = 0.1  # a lift this long after the last dot shows that dots are missing


class StrokeDecoder:
    """Times count from `epoch_ms`, to which the pen's clock was set at the station's time `epoch_s`."""

    def __init__(self, max_force: int, epoch_ms: int, epoch_s: float) -> None:
        self._max_force = max_force
        self._epoch_ms = epoch_ms
        self._counter = Counter(256)
        self._forward = ForwardClock(TYPICAL_DOT_S)
        self._fit = ClockFit()
        self._time_s, self._heard_s = 0.0, epoch_s
        self._stroke = 0
        self._touching = self._erasing = self._lift_checkable = False
        self._points: list[tuple[float, float, float, float, int]] = []
        self._lost, self._lost_is_exact = 0, True

    def feed(self, frames: Iterable[Frame], arrival_s: float) -> list[Chunk]:
        for command, payload, _ in frames:
            if command in COUNTED_EVENTS and payload:
                if self._counter.is_stale(payload[0]):
                    continue
                self._missed(self._counter.missed_before(payload[0]))
                payload = payload[1:]
            try:
                self._event(command, payload, arrival_s)
            except (struct.error, IndexError):  # too short for its kind
                self._lost += 1
        return [self._chunk(arrival_s)] if self._points or self._lost else []

    def _event(self, command: int, payload: bytes, arrival_s: float) -> None:
        if command == Event.OLD_DOWN_OR_UP:
            command, payload = Event.UP if payload[0] else Event.DOWN, payload[1:]
        match command:
            case Event.DOWN:
                self._down(self._stamp_s(payload), arrival_s, erasing=payload[STAMP.size] != 0)
            case Event.UP:
                self._up(self._stamp_s(payload))
            case Event.DOT | Event.OLD_DOT:
                self._dot(payload, arrival_s)
            case Event.UNREADABLE | Event.OLD_UNREADABLE:
                self._time_s += payload[0] / 1000
                self._lost += 1
            case _:
                return
        self._heard_s = arrival_s

    def _stamp_s(self, payload: bytes) -> float | None:
        stamp_ms: int = STAMP.unpack_from(payload)[0]
        return None if stamp_ms < EARLIEST_VALID_MS else (stamp_ms - self._epoch_ms) / 1000

    def _down(self, stamp_s: float | None, arrival_s: float, *, erasing: bool) -> None:
        self._time_s = self._time_s + arrival_s - self._heard_s if stamp_s is None else stamp_s
        self._stroke += 1
        self._touching, self._erasing, self._lift_checkable = True, erasing, stamp_s is not None

    def _up(self, stamp_s: float | None) -> None:
        if self._lift_checkable and stamp_s is not None and stamp_s - self._time_s > LATE_LIFT_S:
            self._lost += round((stamp_s - self._time_s) / TYPICAL_DOT_S)
            self._lost_is_exact = False
        self._touching = self._lift_checkable = False

    def _dot(self, payload: bytes, arrival_s: float) -> None:
        step_ms, force, x, y, x_hundredths, y_hundredths = DOT.unpack_from(payload)
        if not self._touching:
            self._down(None, arrival_s, erasing=False)
        self._time_s += step_ms / 1000
        if not self._erasing:
            across_mm, down_mm = (x + x_hundredths / 100) * MM_PER_UNIT, (y + y_hundredths / 100) * MM_PER_UNIT
            time_s = self._forward(self._time_s)
            self._points.append((time_s, across_mm, -down_mm, force / self._max_force, self._stroke))

    def _missed(self, events: int) -> None:
        """A lost dot takes its time step with it."""
        if events:
            self._lost += events
            self._time_s += events * TYPICAL_DOT_S
            self._lift_checkable = False

    def _chunk(self, arrival_s: float) -> Chunk:
        points = np.array(self._points).reshape(-1, 5)
        trace = PenTrace(points[:, 0], points[:, 1:3], points[:, 3], points[:, 4].astype(np.int64))
        station_s = self._fit.station_times(trace.time_s, arrival_s) if self._points else np.empty(0)
        chunk = Chunk(trace, station_s, self._lost, self._lost_is_exact)
        self._points, self._lost, self._lost_is_exact = [], 0, True
        return chunk

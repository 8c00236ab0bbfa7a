"""The MR100's live bytes as chunks."""

import numpy as np

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Floats, Motion
from biostation.drivers.chunk import Chunk
from biostation.drivers.mr100.rows import LONGEST_ROW, MISFIT_REMEDY, SECONDS_PER, STILL_WINDOW, RowLayout
from biostation.drivers.timing import ClockFit, Counter, ForwardClock

GAP_PERIODS = 2.5  # intervals are uneven, so only a longer one is taken for loss
MOST_UNREADABLE_BYTES = 2000


class RowStream:
    def __init__(self, layout: RowLayout) -> None:
        self._layout = layout
        self._counter = Counter(2**layout.time_bits)
        self._forward = ForwardClock(1 / layout.rate_hz)
        self._fit = ClockFit()
        self._unfinished = b"?"  # the port opens in mid-row, and this spoils that row
        self._unreadable_bytes = 0
        self._last_s: float | None = None
        self._unchecked = np.empty((0, 4))

    def feed(self, data: bytes, arrival_s: float) -> list[Chunk]:
        rows = self._rows(data)
        if not rows:
            return []
        unit_s = SECONDS_PER[self._layout.time_unit]
        time_s = np.array([self._forward(self._counter.unwrap(row[0]) * unit_s) for row in rows])
        acceleration_g = self._layout.to_g(np.array(rows)[:, 1:])
        self._check_settings(time_s, acceleration_g)
        station_s = self._fit.station_times(time_s, arrival_s)
        return [Chunk(Motion(time_s, acceleration_g), station_s, self._lost(time_s), lost_is_exact=False)]

    def _rows(self, data: bytes) -> list[list[float]]:
        *lines, unfinished = (self._unfinished + data).replace(b"\r", b"\n").split(b"\n")
        self._unfinished = unfinished[:LONGEST_ROW]
        rows = [row for line in lines if line and (row := self._layout.decode(line.decode("ascii", "replace")))]
        self._unreadable_bytes = 0 if rows else self._unreadable_bytes + len(data)
        if self._unreadable_bytes > MOST_UNREADABLE_BYTES:
            cause = f"The MR100 does not send rows of {', '.join(self._layout.columns)}"
            raise DeviceError(Fault.PROTOCOL, cause, "Check its settings: port, baud and columns.")
        return rows

    def _lost(self, time_s: Floats) -> int:
        periods = np.diff(time_s, prepend=time_s[0] if self._last_s is None else self._last_s) * self._layout.rate_hz
        self._last_s = float(time_s[-1])
        return round(float(np.sum(periods[periods > GAP_PERIODS] - 1)))

    def _check_settings(self, time_s: Floats, acceleration_g: Floats) -> None:
        self._unchecked = np.vstack([self._unchecked, np.column_stack([time_s, acceleration_g])])
        if len(self._unchecked) >= STILL_WINDOW:
            if misfit := self._layout.misfit(self._unchecked[:, 0], self._unchecked[:, 1:]):
                raise DeviceError(Fault.PROTOCOL, f"The settings do not fit the MR100: {misfit}", MISFIT_REMEDY)
            self._unchecked = np.empty((0, 4))

"""The MR100's live bytes as chunks."""

import numpy as np

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Floats, Motion
from biostation.drivers.chunk import Chunk
from biostation.drivers.mr100.rows import LONGEST_ROW, MISFIT_REMEDY, SECONDS_PER, STILL_WINDOW, RowLayout
from biostation.drivers.timing import ClockFit, Counter, ForwardClock, Gaps

EVEN_GAP_PERIODS = 1.5
UNEVEN_GAP_PERIODS = 2.5  # where intervals vary, only a longer one is taken for loss
BEAT_TOLERANCE_PERIODS = 0.15
LEAST_SHARE_ON_BEAT = 0.95
MOST_UNREADABLE_BYTES = 2000


class RowStream:
    def __init__(self, layout: RowLayout) -> None:
        self._layout = layout
        self._counter = Counter(2**layout.time_bits)
        self._forward = ForwardClock(1 / layout.rate_hz)
        self._fit = ClockFit()
        self._unfinished = b"?"  # the port opens in mid-row, and this spoils that row
        self._unreadable_bytes = 0
        self._gaps = Gaps(layout.rate_hz)
        self._gap_periods = UNEVEN_GAP_PERIODS
        self._unchecked: list[Motion] = []
        self._unchecked_rows = 0

    def feed(self, data: bytes, arrival_s: float) -> list[Chunk]:
        rows = self._rows(data)
        if not rows:
            return []
        unit_s = SECONDS_PER[self._layout.time_unit]
        stamps_s = [self._forward(self._counter.unwrap(row[0]) * unit_s) for row in rows]
        motion = Motion(np.array(stamps_s), self._layout.to_g(np.array([row[1:] for row in rows])))
        self._review(motion)
        station_s = self._fit.station_times(motion.time_s, arrival_s)
        return [Chunk(motion, station_s, self._gaps.lost(stamps_s, self._gap_periods), lost_is_exact=False)]

    def _rows(self, data: bytes) -> list[list[float]]:
        *lines, unfinished = (self._unfinished + data).replace(b"\r", b"\n").split(b"\n")
        self._unfinished = unfinished[:LONGEST_ROW]
        rows = [row for line in lines if line and (row := self._layout.decode(line.decode("ascii", "replace")))]
        self._unreadable_bytes = 0 if rows else self._unreadable_bytes + len(data)
        if self._unreadable_bytes > MOST_UNREADABLE_BYTES:
            cause = f"The MR100 does not send rows of {', '.join(self._layout.columns)}"
            raise DeviceError(Fault.PROTOCOL, cause, "Check its settings: port, baud and columns.")
        return rows

    def _review(self, motion: Motion) -> None:
        """Each full window of rows shows whether the settings fit, and whether the intervals are even."""
        self._unchecked.append(motion)
        self._unchecked_rows += len(motion.time_s)
        if self._unchecked_rows < STILL_WINDOW:
            return
        time_s = np.concatenate([each.time_s for each in self._unchecked])
        if misfit := self._layout.misfit(time_s, np.concatenate([each.acceleration_g for each in self._unchecked])):
            raise DeviceError(Fault.PROTOCOL, f"The settings do not fit the MR100: {misfit}", MISFIT_REMEDY)
        self._gap_periods = EVEN_GAP_PERIODS if _is_even(np.diff(time_s) * self._layout.rate_hz) else UNEVEN_GAP_PERIODS
        self._unchecked, self._unchecked_rows = [], 0


def _is_even(periods: Floats) -> bool:
    """Whether the rows keep to the beat of the usual rate, though some are missing."""
    beats = np.maximum(np.rint(periods), 1)
    return bool(beats.min() == 1 and np.mean(abs(periods - beats) < BEAT_TOLERANCE_PERIODS) >= LEAST_SHARE_ON_BEAT)

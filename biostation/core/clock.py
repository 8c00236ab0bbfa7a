"""Wall time, which a box without a battery clock may have wrong. Durations never use it."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

EARLIEST_YEAR = 2026
_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_TIMEX_BYTES = 512  # more than the structure needs; all zeros only asks


_rig_clocks: list[Callable[[], datetime]] = []


def wall_time() -> datetime:
    return _rig_clocks[-1]() if _rig_clocks else datetime.now(UTC)


@contextmanager
def wall_time_from(clock: Callable[[], datetime]) -> Iterator[None]:
    """For a test rig: inside the block, this process takes its time from `clock`."""
    _rig_clocks.append(clock)
    try:
        yield
    finally:
        _rig_clocks.remove(clock)


def clock_synchronised() -> bool:
    if wall_time().year < EARLIEST_YEAR:
        return False
    if sys.platform != "linux":
        return True
    return ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)) not in (_TIME_ERROR, -1)

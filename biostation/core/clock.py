"""Wall time, which a box without a battery clock may have wrong. Durations never use it."""

import ctypes
import sys
from datetime import UTC, datetime

EARLIEST_YEAR = 2026
_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_TIMEX_BYTES = 512  # more than the structure needs; all zeros only asks


def wall_time() -> datetime:
    return datetime.now(UTC)


def clock_synchronised() -> bool:
    if wall_time().year < EARLIEST_YEAR:
        return False
    if sys.platform != "linux":
        return True
    return ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)) not in (_TIME_ERROR, -1)

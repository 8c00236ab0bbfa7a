"""Commands, and the two families of frames. The model decides the family; the link does not.

Short frames are `55 kind words[4] sum`. Long ones are `55 kind words[9]`, with no sum. Words are little-endian.
"""

import struct
from collections.abc import Mapping

from biostation.drivers.links.framing import FrameFinder

SERVICE, NOTIFY, WRITE = (f"0000{part}-0000-1000-8000-00805f9a34fb" for part in ("ffe5", "ffe4", "ffe9"))  # 9a, not 9b

MARKER = b"\x55"
SHORT_BYTES, LONG_BYTES = 11, 20
CLOCK, ACCELERATION, SHORT_REGISTERS = 0x50, 0x51, 0x5F
MOTION, LONG_REGISTERS = 0x61, 0x71
LONG_STARTS = (MARKER + bytes([MOTION]), MARKER + bytes([LONG_REGISTERS]))
COUNTS_PER_G = 2048

COMMAND_MARKER = b"\xff\xaa"
CONTENT, RATE, BAUD, BANDWIDTH, READ, LOCK = 0x02, 0x03, 0x04, 0x1F, 0x27, 0x69
UNLOCKED = 0xB588
CLOCK_AND_ACCELERATION = 0b11
RATE_HZ, RATE_100_HZ = 100, 9
BANDWIDTH_94_HZ = 2
FACTORY_BAUD, FAST_BAUD = 9600, 115_200
BAUD_CODES = {FACTORY_BAUD: 2, FAST_BAUD: 6}


def command(register: int, value: int) -> bytes:
    return COMMAND_MARKER + struct.pack("<BH", register, value)


def short_frames() -> FrameFinder:
    return FrameFinder(MARKER, SHORT_BYTES, _measure_short)


def long_frames() -> FrameFinder:
    """Having no sum, a frame counts only once the next is seen to start behind it."""
    return FrameFinder(MARKER, LONG_BYTES + 2, _measure_long)


def registers(frame: bytes, asked: int) -> Mapping[int, int] | None:
    """The values in an answer to a read from the register `asked`; None for any other frame."""
    if frame[1] == SHORT_REGISTERS:
        return dict(enumerate(struct.unpack_from("<4H", frame, 2), asked))
    if frame[1:4] == struct.pack("<BH", LONG_REGISTERS, asked):
        return dict(enumerate(struct.unpack_from("<8H", frame, 4), asked))
    return None


def acceleration_g(frame: bytes) -> tuple[float, float, float]:
    x, y, z = struct.unpack_from("<3h", frame, 2)
    return x / COUNTS_PER_G, y / COUNTS_PER_G, z / COUNTS_PER_G


def clock_ms(frame: bytes) -> int:
    """Within the hour."""
    minute, second, millisecond = struct.unpack_from("<BBH", frame, 6)
    return int((60 * minute + second) * 1000 + millisecond)


def _measure_short(frame: bytes) -> int | None:
    if len(frame) < SHORT_BYTES:
        return None
    return SHORT_BYTES if CLOCK <= frame[1] <= SHORT_REGISTERS and sum(frame[:-1]) & 0xFF == frame[-1] else 0


def _measure_long(frame: bytes) -> int | None:
    if len(frame) < LONG_BYTES + 2:
        return None
    return LONG_BYTES if frame.startswith(LONG_STARTS) and frame.startswith(LONG_STARTS, LONG_BYTES) else 0

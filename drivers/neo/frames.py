"""Frames: `C0 command [result] length payload C1`, escaped, little-endian and without a checksum."""

import re
import struct
from typing import NamedTuple

START, END, ESCAPE = b"\xc0", b"\xc1", b"\x7d"
ESCAPE_MASK = 0x20
LONGEST_FRAME = 4096  # bytes; live data needs under a hundred
EVENTS = frozenset([*range(0x60, 0x70), 0x73, 0x24, 0x32])  # what the pen sends without a result byte

_SPECIAL = re.compile(rb"[\xc0\xc1\x7d]")
_ESCAPED = re.compile(rb"\x7d(.)", re.DOTALL)
_FRAME = re.compile(rb"\xc0([^\xc0\xc1]*)\xc1")


class Frame(NamedTuple):
    command: int
    payload: bytes = b""
    result: int | None = None  # only replies have one; 0 is success

    def encode(self) -> bytes:
        head = [self.command] if self.result is None else [self.command, self.result]
        body = bytes(head) + struct.pack("<H", len(self.payload)) + self.payload
        return START + _SPECIAL.sub(lambda special: ESCAPE + bytes([special[0][0] ^ ESCAPE_MASK]), body) + END


class FrameReader:
    """Finds the frames in a byte stream, and passes over damaged ones."""

    def __init__(self, *, from_pen: bool = True) -> None:
        self._from_pen = from_pen
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Frame]:
        stream = self._unfinished + data
        _, start, tail = stream.rpartition(START)
        self._unfinished = b"" if END in tail or len(tail) > LONGEST_FRAME else start + tail
        bodies = (_ESCAPED.sub(lambda pair: bytes([pair[1][0] ^ ESCAPE_MASK]), body) for body in _FRAME.findall(stream))
        return [frame for body in bodies if len(body) >= 2 and (frame := self._parse(body))]

    def _parse(self, body: bytes) -> Frame | None:
        command = body[0]
        result = body[1] if self._from_pen and command not in EVENTS else None
        if result:
            return Frame(command, result=result)  # a refusal need not have a length
        rest = body[1:] if result is None else body[2:]
        payload = rest[2:]
        return Frame(command, payload, result) if rest[:2] == struct.pack("<H", len(payload) & 0xFFFF) else None

"""Packets, big-endian: `EF 01 address kind length payload sum`, and the 4-bit pictures that they carry."""

import struct
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from biostation.core.samples import Image
from biostation.drivers.links.framing import FrameFinder

MARKER = b"\xef\x01\xff\xff\xff\xff"  # with the factory's address
HEAD_BYTES = len(MARKER) + 3
SUM_BYTES = 2
LONGEST_PAYLOAD = 256
SIZES_PX = ((192, 192), (256, 288))  # width and height
GREY_STEP = 17


class Kind(IntEnum):
    COMMAND = 0x01
    DATA = 0x02
    REPLY = 0x07
    LAST_DATA = 0x08


class Command(IntEnum):
    TAKE_IMAGE = 0x01
    SEND_IMAGE = 0x0A
    CHECK_PASSWORD = 0x13


class Status(IntEnum):
    OK = 0x00
    BAD_PACKET = 0x01
    NO_FINGER = 0x02
    IMAGING_FAILED = 0x03
    WRONG_PASSWORD = 0x13
    NO_IMAGE = 0x15
    PASSWORD_NEEDED = 0x21


class Packet(NamedTuple):
    kind: int
    payload: bytes

    def encode(self) -> bytes:
        body = struct.pack(">BH", self.kind, len(self.payload) + SUM_BYTES) + self.payload
        return MARKER + body + _sum(body)


class PacketReader:
    """Passes over damaged packets."""

    def __init__(self) -> None:
        self._finder = FrameFinder(MARKER, HEAD_BYTES + LONGEST_PAYLOAD + SUM_BYTES, _measure)

    def feed(self, data: bytes) -> list[Packet]:
        return [Packet(frame[len(MARKER)], frame[HEAD_BYTES:-SUM_BYTES]) for frame in self._finder.feed(data)]


def decode_image(data: bytes) -> Image | None:
    """Only the count of bytes tells the size, and only a wrong count (None) tells that packets were lost."""
    for width, height in SIZES_PX:
        if 2 * len(data) == width * height:
            pairs = np.frombuffer(data, np.uint8)
            return Image(np.column_stack([pairs >> 4, pairs & 0x0F]).reshape(height, width) * np.uint8(GREY_STEP))
    return None


def _sum(body: bytes) -> bytes:
    return struct.pack(">H", sum(body) & 0xFFFF)


def _measure(frame: bytes) -> int | None:
    if len(frame) < HEAD_BYTES:
        return None
    payload_bytes = int.from_bytes(frame[HEAD_BYTES - 2 : HEAD_BYTES]) - SUM_BYTES
    if not 0 < payload_bytes <= LONGEST_PAYLOAD:
        return 0
    end = HEAD_BYTES + payload_bytes
    if len(frame) < end + SUM_BYTES:
        return None
    return end + SUM_BYTES if frame.startswith(_sum(frame[len(MARKER) : end]), end) else 0

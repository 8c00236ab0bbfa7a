"""Packets of 24 bytes, little-endian: `BB AA address command encoding length data[16] sum`."""

import struct
from enum import IntEnum
from typing import NamedTuple

from biostation.drivers.links.framing import FrameFinder

MARKER = b"\xbb\xaa"
DATA_BYTES = 16
PACKET_BYTES = 24
FINGER_TIMEOUT_AT = 6  # in the data of the reply to SETTINGS


class Command(IntEnum):
    CONNECT = 0x01
    SETTINGS = 0x03
    FINGER_PRESENT = 0x10
    DELETE = 0x11
    FIND_FREE_SLOT = 0x13
    ENROL = 0x16
    VERIFY = 0x17
    CANCEL = 0x19


class Status(IntEnum):
    DONE = 0x00
    FAILED = 0x01
    PLACE_FINGER = 0x20
    LIFT_FINGER = 0x21


class Reason(IntEnum):
    WRONG_PASSWORD = 0x04
    BAD_SLOT = 0x06
    EMPTY_SLOT = 0x07
    DIFFERENT_FINGER = 0x09
    DUPLICATE = 0x0A
    FINGER_TIMEOUT = 0x0B
    NO_MATCH = 0x0C
    NO_FREE_SLOT = 0x0D
    NOT_CONNECTED = 0x0F
    UNSUPPORTED = 0x10
    NO_VEIN = 0x11


class Packet(NamedTuple):
    command: int
    data: bytes = b""

    def encode(self) -> bytes:
        body = MARKER + bytes([0, self.command, 0, len(self.data)]) + self.data.ljust(DATA_BYTES, b"\0")
        return body + struct.pack("<H", sum(body))

    @property
    def failure(self) -> int | None:
        """A final reply's reason for failing. Only DONE is success."""
        return None if self.data[0] == Status.DONE else self.data[1]

    @property
    def slot(self) -> int:
        """The slot that a reply names."""
        return int.from_bytes(self.data[1:5], "little")


class PacketReader:
    """Gives each packet all 16 data bytes, whatever length it states."""

    def __init__(self) -> None:
        self._finder = FrameFinder(MARKER, PACKET_BYTES, _measure)

    def feed(self, data: bytes) -> list[Packet]:
        return [Packet(frame[3], frame[6:-2]) for frame in self._finder.feed(data)]


def _measure(frame: bytes) -> int | None:
    if len(frame) < PACKET_BYTES:
        return None
    return PACKET_BYTES if sum(frame[:-2]) == int.from_bytes(frame[-2:], "little") else 0

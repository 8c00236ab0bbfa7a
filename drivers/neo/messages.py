"""The requests, replies and events that live writing needs. Newer firmware may append to any payload."""

import struct
from enum import IntEnum
from typing import NamedTuple, Self

from biostation.drivers.neo.frames import Frame

MM_PER_UNIT = 56 / 600 * 25.4
DEFAULT_MAX_FORCE = 852
REPLY = 0x80  # added to the request's command


class Gatt(NamedTuple):
    service: str
    write: str
    notify: str


LONG_UUIDS = Gatt(
    "4f99f138-9d53-5bfa-9e50-b147491afe68",
    "8bc8cc7d-88ca-56b0-af9a-9bf514d0d61a",
    "64cd86b1-2256-5aeb-9f04-2caf6c60ae57",
)
SHORT_UUIDS = Gatt(*(f"0000{short}-0000-1000-8000-00805f9b34fb" for short in ("19f1", "2ba0", "2ba1")))


class Request(IntEnum):
    VERSION = 0x01
    PASSWORD = 0x02
    STATUS = 0x04
    SETTING = 0x05
    LIVE_DATA = 0x11


class Event(IntEnum):
    LOW_BATTERY = 0x61
    POWER_OFF = 0x62
    OLD_DOWN_OR_UP = 0x63
    OLD_PAGE = 0x64
    OLD_DOT = 0x65
    OLD_UNREADABLE = 0x68
    DOWN = 0x69
    UP = 0x6A
    PAGE = 0x6B
    DOT = 0x6C
    UNREADABLE = 0x6D
    HOVER = 0x6F


COUNTED_EVENTS = frozenset([Event.DOWN, Event.UP, Event.PAGE, Event.DOT, Event.UNREADABLE])  # a count comes first

SET_CLOCK, SET_OFFLINE_STORAGE = 1, 7
VERSION_REQUEST = Frame(Request.VERSION, struct.pack("<16x2s16s8s", b"\xf0\x01", b"0.0.0.0", b"2.18"))
STATUS_REQUEST = Frame(Request.STATUS)
KEEP_NO_STROKES = Frame(Request.SETTING, bytes([SET_OFFLINE_STORAGE, 0]))
LIVE_DATA_REQUEST = Frame(Request.LIVE_DATA, b"\xff\xff")  # on all notebooks

DOT = struct.Struct("<BHHHBB")  # ms since the last, force, x, y, hundredths of x and of y; tilt and twist follow
STAMP = struct.Struct("<Q")  # Unix ms


def set_clock(unix_ms: int) -> Frame:
    return Frame(Request.SETTING, bytes([SET_CLOCK]) + STAMP.pack(unix_ms))


def give_password(password: str) -> Frame:
    return Frame(Request.PASSWORD, struct.pack("16s", password.encode()))


class Version(NamedTuple):
    model: str
    firmware: str
    protocol: str

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        texts = struct.unpack_from("16s16s8s", payload)
        return cls(*(text.partition(b"\0")[0].decode("ascii", "replace") for text in texts))


class Status(NamedTuple):
    locked: bool
    most_tries: int
    tries_used: int
    max_force: int
    battery_percent: int

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        locked, most_tries, tries_used, max_force, battery = struct.unpack_from("<?BB10xH5xB", payload)
        return cls(locked, most_tries, tries_used, max_force or DEFAULT_MAX_FORCE, battery & 0x7F)

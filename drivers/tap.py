"""A copy of all that passes through a driver, for whoever records it."""

import threading
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from biostation.core.errors import DeviceError
from biostation.drivers.chunk import Chunk

LAPSE_S = 30.0
MOST_WAITING_BYTES = 64_000_000  # about 2 s of a camera at 30 Hz
EVENT_BYTES = 200  # what even an empty one takes


class Way(StrEnum):
    SENT = "sent"
    RECEIVED = "received"
    NOTED = "noted"  # not on the wire, but needed to read it, such as a mask that the driver drew
    MISSED = "missed"  # the tap was off or full until here


@dataclass(frozen=True)
class Traffic:
    time_s: float  # on the station's monotonic clock
    way: Way
    channel: str = ""  # a characteristic, an endpoint or a note's name
    packets: tuple[bytes, ...] = field(default=(), repr=False)  # none stand for a password


@dataclass(frozen=True)
class Facts:
    """What is known of a device once it is open."""

    device_model: str
    serial_number: str | None = None
    usual_rate_hz: float | None = None
    native_rate_hz: float | None = None
    correction: str | None = None  # as JSON


Event: TypeAlias = Facts | Traffic | Chunk | DeviceError


class Tap:
    """On for as long as someone keeps taking from it. The greeting is always kept, since a replay starts with it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._greeting: list[Event] = []
        self._greeted = True
        self._waiting: list[Event] = []
        self._bytes = 0
        self._missed = False
        self._taken_s: float | None = None

    def begin_greeting(self) -> None:
        with self._lock:
            self._greeting, self._greeted, self._missed = [], False, False

    def put(self, event: Event) -> None:
        with self._lock:
            if self._taken_s is not None and time.monotonic() - self._taken_s > LAPSE_S:
                self._taken_s, self._waiting, self._bytes = None, [], 0
            if self._taken_s is not None and self._bytes < MOST_WAITING_BYTES:
                self._waiting.append(event)
                self._bytes += _size(event)
            elif self._greeted:
                self._missed = True
            if not self._greeted:
                self._greeting.append(event)
                self._greeted = isinstance(event, Facts | DeviceError)

    def take(self) -> list[Event]:
        with self._lock:
            events = list(self._greeting) if self._taken_s is None else self._waiting
            self._taken_s = time.monotonic()
            if self._missed:
                events.append(Traffic(self._taken_s, Way.MISSED))
            self._waiting, self._bytes, self._missed = [], 0, False
            return events


def _size(event: Event) -> int:
    if isinstance(event, Traffic):
        return EVENT_BYTES + sum(map(len, event.packets))
    return EVENT_BYTES + (event.nbytes if isinstance(event, Chunk) else 0)

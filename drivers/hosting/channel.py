"""What the station and a device's process say to each other, over a socket pair that only they hold."""

import pickle
import socket
import threading
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from biostation.core.errors import BiostationError, DeviceError


class Target(Enum):
    STREAM = auto()  # the driver; the reply comes after every chunk that was there when the method returned
    UNIT = auto()  # a slot unit, one call after another
    SETUP = auto()


class Call(NamedTuple):
    number: int
    target: Target
    method: str
    arguments: tuple[Any, ...]
    prompts: bool  # whether the method takes an `on_ready` as well


class Streaming(NamedTuple):
    wanted: bool


class Prompt(NamedTuple):
    number: int


class Reply(NamedTuple):
    number: int
    value: Any = None
    error: BiostationError | None = None


class Opened(NamedTuple):
    device_model: str
    usual_rate_hz: float | None
    battery_percent: int | None
    serial_number: str | None = None
    native_rate_hz: float | None = None


class Failed(NamedTuple):
    """Before `Opened`, the process tries again. After it, the process ends."""

    error: DeviceError


class Vitals(NamedTuple):
    """Also the process's heartbeat."""

    rate_hz: float | None
    measured_s: float  # how long the rate was measured over
    age_s: float | None  # of the newest reading
    lost: int
    battery_percent: int | None
    busy_s: float  # how long the present step of the driver has taken


BROKEN = (OSError, EOFError, pickle.UnpicklingError)


class Channel:
    """Any thread sends, and one receives. Frames go between their arrays and the socket without a copy."""

    def __init__(self, end: socket.socket) -> None:
        self.socket = end
        self._incoming = end.makefile("rb")
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        with self._sending, self.socket.makefile("wb") as outgoing:
            pickle.dump(message, outgoing, protocol=5)

    def receive(self) -> Any:
        return pickle.load(self._incoming)

    def hang_up(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._incoming.close()
        self.socket.close()

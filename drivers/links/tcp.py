"""A TCP connection to the server that stands for a device."""

import select
import socket
from collections.abc import Callable
from typing import Self

from biostation.core.errors import DeviceError
from biostation.drivers.wire import Wire

DEADLINE_S = 3.0
MOST_BYTES_AT_ONCE = 1_000_000


class TcpLink:
    """`absent` makes the error from what happened to the server, such as "cannot be reached"."""

    def __init__(self, host: str, port: int, absent: Callable[[str], DeviceError], wire: Wire | None = None) -> None:
        self._absent = absent
        self._wire = wire or Wire()
        try:
            self._socket = socket.create_connection((host, port), DEADLINE_S)
        except (OSError, ValueError):
            raise absent("cannot be reached") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def send(self, data: bytes) -> None:
        self._wire.sent("", data)
        try:
            self._socket.sendall(data)
        except OSError:
            raise self._gone() from None

    def receive_within(self, timeout_s: float) -> bytes:
        """All that has arrived, or nothing if the time passes first."""
        data = b""
        try:
            while len(data) < MOST_BYTES_AT_ONCE and select.select([self._socket], [], [], 0 if data else timeout_s)[0]:
                if more := self._socket.recv(2**16):
                    data += more
                elif data:
                    break  # the next call meets the end again
                else:
                    raise self._gone()
        except OSError:
            raise self._gone() from None
        if data:
            self._wire.received("", data)
        return data

    def _gone(self) -> DeviceError:
        return self._absent("closed the connection")

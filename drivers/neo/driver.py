"""The dialogue with a Neo smartpen."""

import struct
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

from pydantic import Field, SecretStr

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.chunk import Chunk
from biostation.drivers.driver import Driver, OutOfReach, Poll
from biostation.drivers.links.bluetooth import BluetoothLink, BluetoothSettings
from biostation.drivers.neo import messages
from biostation.drivers.neo.frames import Frame, FrameReader
from biostation.drivers.neo.messages import Event, Status, Version
from biostation.drivers.neo.strokes import StrokeDecoder

WAKING_S = 0.5  # the maker's library waits this long after subscribing
REPLY_DEADLINE_S = 3.0
_NOT_PROTOCOL_2 = "Use a pen that speaks protocol 2 (the NWP-F110 does not), and update its firmware."

Parsed = TypeVar("Parsed")


class NeoSettings(BluetoothSettings):
    password: SecretStr | None = Field(None, min_length=1, max_length=16)


class NeoPen(Driver):
    trait = "signature"
    device_model = "Neo smartpen"
    longest_silence_s = None
    Settings = NeoSettings
    settings: NeoSettings
    _in_doubt = False

    def catch_up(self) -> None:
        """A pen whose link has died is as quiet as one that has finished writing, so it is asked."""
        self._in_doubt = True
        super().catch_up()

    def _connect(self, resources: ExitStack) -> Poll:
        self._link = resources.enter_context(self.wire.link(BluetoothLink, self.settings))
        self._gatt = messages.LONG_UUIDS if self._link.offers(messages.LONG_UUIDS.notify) else messages.SHORT_UUIDS
        self._frames = FrameReader()
        self._heard: list[tuple[list[Frame], float]] = []  # with their arrival; some come while a reply is due
        self._link.subscribe(self._gatt.notify)
        version, status = _parsed(Version.parse, self._greet()), self._status()
        self.device_model, self.battery_percent = f"Neo {version.model}", status.battery_percent
        if status.locked:
            self._unlock(status)
        unix_ms = int(self.wire.noted("unix ms", b"%d" % (time.time_ns() // 1_000_000)))
        self._strokes = StrokeDecoder(status.max_force, unix_ms, self.wire.heard_s)
        for request in (messages.set_clock(unix_ms), messages.KEEP_NO_STROKES, messages.LIVE_DATA_REQUEST):
            self._ask(request)
        self._heard.clear()
        return self._poll

    def _poll(self) -> list[Chunk]:
        if self._in_doubt:
            self._in_doubt = False
            self.battery_percent = self._status().battery_percent
        self._hear(b"".join(self._link.receive()))
        heard, self._heard = self._heard, []
        return [chunk for frames, arrival_s in heard for chunk in self._decode(frames, arrival_s)]

    def _hear(self, data: bytes) -> list[Frame]:
        frames = self._frames.feed(data)
        self._heard.append((frames, self.wire.heard_s))
        return frames

    def _decode(self, frames: list[Frame], arrival_s: float) -> list[Chunk]:
        for frame in frames:
            if frame.command == Event.LOW_BATTERY and frame.payload:
                self.battery_percent = frame.payload[0]
            elif frame.command == Event.POWER_OFF:
                raise OutOfReach(Fault.ABSENT, "The pen switched itself off", "Charge it and switch it on.")
        return self._strokes.feed(frames, arrival_s)

    def _status(self) -> Status:
        return _parsed(Status.parse, self._ask(messages.STATUS_REQUEST))

    def _greet(self) -> bytes:
        """A pen that is not ready yet misses the first request."""
        try:
            return self._ask(messages.VERSION_REQUEST, WAKING_S)
        except DeviceError as error:
            if error.fault is not Fault.SILENT:
                raise
            return self._ask(messages.VERSION_REQUEST)

    def _unlock(self, status: Status) -> None:
        if self.settings.password is None:
            raise DeviceError(Fault.FORBIDDEN, "The pen is locked", "Put its password in the pen's settings.")
        # Too many wrong passwords may wipe the pen, and a station that reconnects would soon get there.
        if 2 * status.tries_used >= status.most_tries:
            cause = f"The pen is locked, and {status.tries_used} of its {status.most_tries} tries are used"
            raise DeviceError(Fault.FORBIDDEN, cause, "Unlock it once with the maker's app.")
        if self._ask(messages.give_password(self.settings.password.get_secret_value()))[:1] != b"\x01":
            raise DeviceError(Fault.FORBIDDEN, "The pen refused the password", "Correct it in the pen's settings.")

    def _ask(self, request: Frame, timeout_s: float = REPLY_DEADLINE_S) -> bytes:
        secret = request.command == messages.Request.PASSWORD
        self._link.send(self._gatt.write, request.encode(), response=True, secret=secret)
        deadline = self.wire.now() + timeout_s
        reply = None
        while reply is None:
            frames = self._hear(self._link.receive_within(deadline - self.wire.now()))
            reply = next((frame for frame in frames if frame.command == request.command | messages.REPLY), None)
        if reply.result:
            cause = f"The pen refused request {request.command:#04x} with code {reply.result}"
            raise DeviceError(Fault.PROTOCOL, cause, _NOT_PROTOCOL_2)
        return reply.payload


def _parsed(parse: Callable[[bytes], Parsed], payload: bytes) -> Parsed:
    try:
        return parse(payload)
    except struct.error:
        raise DeviceError(Fault.PROTOCOL, "The pen's reply is too short", _NOT_PROTOCOL_2) from None

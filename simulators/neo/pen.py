"""The pen's side of the dialogue."""

import struct
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any

from biostation.core.samples import PenTrace
from biostation.core.settings.simulator import SimulatorSettings
from biostation.drivers.neo import messages
from biostation.drivers.neo.frames import Frame, FrameReader
from biostation.drivers.neo.messages import COUNTED_EVENTS, STAMP, Event, Request
from biostation.simulators.faults import REFUSALS, STREAM_FAULTS
from biostation.simulators.links.bluetooth import Peripheral, Profile
from biostation.simulators.neo.writing import Quirk, altered_dot, write
from biostation.simulators.simulator import REST_BEFORE_S, Simulator

VERSION = struct.pack(
    "<16s16s8s16sH6sB", b"NWP-F30", b"1.00", b"2.18", b"Smartpen dimo_d", 1, bytes.fromhex("9c7bd242006f"), 1
)
MOST_TRIES = 10
BATTERY_PERCENT = 80
BLACK_PEN_TIP = bytes.fromhex("00 000000ff")
OLD_FORMS = {Event.PAGE: Event.OLD_PAGE, Event.DOT: Event.OLD_DOT, Event.UNREADABLE: Event.OLD_UNREADABLE}


class NeoPenSimulator(Simulator[tuple[Event, bytes]]):
    """Sends nothing until it is unlocked and asked for live data."""

    plays = PenTrace
    possible_faults = STREAM_FAULTS | REFUSALS  # its count of events wraps within any signature

    def __init__(self, speed: float = 1.0, quirks: Quirk = Quirk.NONE, password: str | None = None) -> None:
        super().__init__(speed)
        self.tries_used = 0
        self.keeps_strokes = True
        self._quirks = quirks
        self._password = password
        self._asleep = Quirk.SLOW_TO_WAKE in quirks
        self._locked = password is not None
        self._live = False
        self._battery_percent = BATTERY_PERCENT
        self._count = self._dots = 0
        self._epoch_ms = 0  # what the pen's clock read when it was switched on
        self._requests = FrameReader(from_pen=False)
        gatt = messages.SHORT_UUIDS if Quirk.SHORT_UUIDS in quirks else messages.LONG_UUIDS
        self._peripheral = Peripheral(Profile(*gatt, write_with_response=True), self._obey)

    @property
    def settings(self) -> Mapping[str, object]:
        return self._peripheral.settings

    def announce(self, event: Event, value: int) -> None:
        """Send LOW_BATTERY with a percentage, or POWER_OFF with a reason."""
        if event is Event.LOW_BATTERY:
            self._battery_percent = value
        self._send([self._frame(event, bytes([value]))])

    def configure(self, settings: SimulatorSettings) -> None:
        super().configure(settings)
        self._peripheral.take_address_from(settings.serial)
        if settings.battery_percent is not None:
            self._battery_percent = settings.battery_percent

    def _plug_in(self, resources: ExitStack) -> None:
        resources.enter_context(self._peripheral.refusing(self.refusal))

    def _obey(self, data: bytes) -> None:
        for command, payload, _ in self._requests.feed(data):
            if self._asleep or self.stalled:
                self._asleep = False
                continue
            answer = self._answer(command, payload)
            self._peripheral.stream(self._frame(command | messages.REPLY, answer or b"", result=int(answer is None)))

    def _answer(self, command: int, payload: bytes) -> bytes | None:
        """None is a refusal."""
        match command:
            case Request.VERSION:  # a new session
                self._live, self._locked = False, self._password is not None
                return VERSION
            case Request.STATUS:
                head = struct.pack(
                    "<?BBQ", self._locked, MOST_TRIES, self.tries_used, self._epoch_ms + self._awake_ms()
                )
                tail = bytes([0, 1, 1, 1, 0, self._battery_percent, self.keeps_strokes, 0])
                return head + struct.pack("<HH", 20, messages.DEFAULT_MAX_FORCE) + tail
            case Request.PASSWORD:
                self._locked = payload.rstrip(b"\0").decode() != self._password
                self.tries_used = self.tries_used + 1 if self._locked else 0
                return bytes([not self._locked, self.tries_used, MOST_TRIES])
            case Request.SETTING if not self._locked:
                if payload[0] == messages.SET_CLOCK:
                    self._epoch_ms = STAMP.unpack_from(payload, 1)[0] - self._awake_ms()
                elif payload[0] == messages.SET_OFFLINE_STORAGE:
                    self.keeps_strokes = bool(payload[1])
                return payload[:1]
            case Request.LIVE_DATA if not self._locked:
                self._live = True
                return b""
        return None

    def _awake_ms(self) -> int:
        return round((time.monotonic() - self._switched_on_s) * 1000)

    def _script(self, sample: PenTrace) -> Iterable[tuple[float, tuple[Event, bytes]]]:
        writing = write(sample, self._quirks)
        return ((REST_BEFORE_S + ms / 1000, (event, payload)) for ms, event, payload in writing)

    def _altered(self, reading: tuple[Event, bytes], change: Callable[[Any], Any]) -> tuple[Event, bytes]:
        event, payload = reading
        return event, altered_dot(payload, change) if event is Event.DOT else payload

    def _encode(self, reading: tuple[Event, bytes], clock_s: float) -> bytes:
        event, payload = reading
        old = Quirk.OLD_EVENTS in self._quirks
        if event in (Event.DOWN, Event.UP):
            stamp = STAMP.pack(0 if Quirk.INVALID_CLOCK in self._quirks else self._epoch_ms + round(clock_s * 1000))
            if old:
                return self._frame(Event.OLD_DOWN_OR_UP, bytes([event == Event.UP]) + stamp + BLACK_PEN_TIP)
            payload = stamp + (BLACK_PEN_TIP if event == Event.DOWN else struct.pack("<H", self._dots % 2**16) * 5)
            self._dots = 0
        self._dots += event == Event.DOT
        if old or event not in COUNTED_EVENTS:
            return self._frame(OLD_FORMS.get(event, event), payload)
        self._count = (self._count + 1) % 256
        return self._frame(event, bytes([self._count]) + payload)

    def _frame(self, command: int, payload: bytes, result: int | None = None) -> bytes:
        return Frame(
            command, payload + (b"\xc0\x01" if Quirk.LONGER_PAYLOADS in self._quirks else b""), result
        ).encode()

    def _send(self, packets: list[bytes]) -> None:
        if self._live:
            self._peripheral.stream(b"".join(packets))

"""Each kind of link, served from a recording."""

from typing import Any, Self, cast

from biostation.drivers.links.usb import CONTROL, SETUP_PACKET, VENDOR_IN
from biostation.drivers.wire import Link
from biostation.simulators.recordings.wire import Ended, RecordedWire, unanswered


class ReplayedLink:
    def __init__(self, wire: RecordedWire) -> None:
        self._wire = wire

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


class _ByteStream(ReplayedLink):
    def receive(self) -> bytes:
        return b"".join(self._wire.arrived())

    def receive_within(self, timeout_s: float) -> bytes:
        if not (received := self.receive()):
            self._wire.pause(timeout_s)
        return received

    def receive_before(self, deadline_s: float) -> bytes:
        return self._wire.answer(deadline_s - self._wire.now())

    def send(self, data: bytes, *, secret: bool = False) -> None:
        self._wire.sent("", data, secret=secret)

    def set_baud(self, baud: int) -> None:
        self._wire.sent("baud", str(baud).encode())


class _Bluetooth(ReplayedLink):
    def offers(self, characteristic: str) -> bool:
        return self._wire.noted(f"offers {characteristic}", b"\0") == b"\1"

    def subscribe(self, characteristic: str) -> None:
        self.offers(characteristic)

    def send(self, characteristic: str, data: bytes, *, response: bool | None = None, secret: bool = False) -> None:
        self._wire.sent(characteristic, data, secret=secret)

    def receive(self) -> list[bytes]:
        return list(self._wire.arrived())

    def receive_within(self, timeout_s: float) -> bytes:
        return self._wire.answer(timeout_s)


class _Usb(ReplayedLink):
    def ask(self, request: int, value: int, index: int, length: int) -> bytes:
        setup = SETUP_PACKET.pack(VENDOR_IN, request, value, index, length)
        if not self._wire.ask(CONTROL, (setup,), keep_unread=False):
            raise Ended if self._wire.is_near_end() else unanswered()  # the end holds only the driver's farewell
        return self._wire.answer(0)[:length]

    def send(self, endpoint: int, data: bytes) -> None:
        self._wire.sent(f"{endpoint:#04x}", data)

    def receive(self, endpoint: int, length: int) -> bytes:
        return b"".join(self._wire.arrived())


class _Sound(ReplayedLink):
    def __enter__(self) -> Self:
        self.name, rate = self._wire.noted("name", b"").decode(), self._wire.noted("rate", b"")
        if not rate:
            raise Ended
        self.rate_hz = float(rate)
        return self

    def receive(self) -> list[tuple[bytes, bool]]:
        packets = self._wire.arrived()
        return [(block, before == b"") for before, block in zip((None, *packets), packets, strict=False) if block]


LINKS: dict[str, type[ReplayedLink]] = {
    "SerialLink": _ByteStream,
    "TcpLink": _ByteStream,
    "BluetoothLink": _Bluetooth,
    "UsbLink": _Usb,
    "SoundLink": _Sound,
}


class ReplayedWire(RecordedWire):
    def link(self, kind: type[Link], *arguments: Any) -> Link:
        return cast(Link, LINKS[kind.__name__](self))

"""Recorded traffic in the place of a link, on a clock that waits for nothing."""

from collections import deque
from collections.abc import Iterator

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.chunk import Chunk
from biostation.drivers.tap import Event, Tap, Traffic, Way
from biostation.drivers.wire import Wire, opens_link

FURTHEST_MATCH = 256  # records


class Ended(Exception):
    """The traffic of one opening is used up."""


class _Collector(Tap):
    def __init__(self) -> None:
        super().__init__()
        self.chunks: deque[Chunk] = deque()

    def put(self, event: Event) -> None:
        if isinstance(event, Chunk):
            self.chunks.append(event)


class RecordedWire(Wire):
    """Bytes are received in their recorded batches, and never before the request that they followed has been sent.

    Today's driver need not ask exactly as the recorded one did: recorded requests that it leaves out are passed over.
    """

    tap: _Collector

    def __init__(self, events: Iterator[Traffic | DeviceError]) -> None:
        super().__init__()
        self.tap = _Collector()
        self.progress = 0  # grows as the traffic is used
        self.faults: list[DeviceError] = []  # that were recorded in this opening
        self._events = events
        self._ahead: deque[Traffic] = deque()
        self._next_opening: Traffic | None = None
        self._now_s = 0.0

    def open_next(self) -> bool:
        """Moves on to the next opening of the device, if there is one."""
        self.skip_rest()
        opening, self._next_opening, self.faults = self._next_opening, None, []
        self._now_s = self.heard_s = opening.time_s if opening else 0.0
        return opening is not None

    def skip_rest(self) -> None:
        while self._look(0):
            self._ahead.clear()

    def head(self) -> Traffic:
        if not self._ahead and self._look(0) is None:
            raise Ended
        return self._ahead[0]

    def take(self, index: int = 0) -> Traffic:
        traffic = self._ahead[index]
        del self._ahead[index]
        self.progress += 1
        self._now_s = max(self._now_s, traffic.time_s)
        return traffic

    def arrived(self) -> tuple[bytes, ...]:
        """The next batch, or nothing if the device is waiting to be asked."""
        if self.head().way is not Way.RECEIVED:
            return ()
        traffic = self.take()
        self.heard_s = traffic.time_s
        return traffic.packets

    def answer(self, timeout_s: float) -> bytes:
        """The next packet, when one is due."""
        if self.head().way is not Way.RECEIVED:
            self.pause(max(0, timeout_s))
            raise unanswered()
        first, *others = self.arrived()
        if others:
            self._ahead.appendleft(Traffic(self.heard_s, Way.RECEIVED, "", tuple(others)))
        return first

    def now(self) -> float:
        return self._now_s

    def pause(self, seconds: float) -> None:
        self._now_s += seconds

    def noted(self, name: str, value: bytes) -> bytes:
        index = self._find(Way.NOTED, name, None)
        return value if index is None else self.take(index).packets[0]

    def sent(self, channel: str, data: bytes, *, secret: bool = False) -> None:
        self.ask(channel, () if secret else (data,), keep_unread=True)

    def ask(self, channel: str, packets: tuple[bytes, ...], *, keep_unread: bool) -> bool:
        """Moves on to this request, past other requests and their answers. False if it was not recorded."""
        if (index := self._find(Way.SENT, channel, packets)) is None:
            return False
        self.take(index)
        unread = 0
        while keep_unread and unread < index and self._ahead[unread].way is Way.RECEIVED:
            unread += 1
        for _ in range(unread, index):
            del self._ahead[unread]
        return True

    def is_near_end(self) -> bool:
        return self._look(FURTHEST_MATCH) is None

    def _find(self, way: Way, channel: str, packets: tuple[bytes, ...] | None) -> int | None:
        for index in range(FURTHEST_MATCH):
            if (traffic := self._look(index)) is None:
                break
            if (traffic.way, traffic.channel) == (way, channel) and packets in (None, traffic.packets):
                return index
        return None

    def _look(self, index: int) -> Traffic | None:
        while len(self._ahead) <= index:
            if self._next_opening or (event := next(self._events, None)) is None:
                return None
            if isinstance(event, DeviceError):
                self.faults.append(event)
            elif opens_link(event):
                self._next_opening = event
            elif event.way is not Way.MISSED:
                self._ahead.append(event)
        return self._ahead[index]


def unanswered() -> DeviceError:
    cause = "The recording holds no answer to a request of the driver"
    return DeviceError(Fault.SILENT, cause, "If the driver now asks for something new, record the device again.")

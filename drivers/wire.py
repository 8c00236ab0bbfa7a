"""A driver's only way to its link, to the time and to chance, so that a recording can stand in for all three."""

import time
from typing import Any, TypeVar

from biostation.drivers.tap import Tap, Traffic, Way

LINK_NOTE = "link"

Link = TypeVar("Link")


def opens_link(traffic: Traffic) -> bool:
    return traffic.way is Way.NOTED and traffic.channel == LINK_NOTE


class Wire:
    def __init__(self) -> None:
        self.tap = Tap()
        self.heard_s = 0.0  # when the newest bytes arrived
        self.serial_number: str | None = None  # the link sets it, and a driver that knows better

    def link(self, kind: type[Link], *arguments: Any) -> Link:
        """A link that reports its traffic here."""
        self.noted(LINK_NOTE, kind.__name__.encode())
        return kind(*arguments, wire=self)  # type: ignore[call-arg]

    def now(self) -> float:
        return time.monotonic()

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)

    def noted(self, name: str, value: bytes) -> bytes:
        """`value`, which is another on each run; in a replay, the one that was recorded."""
        self.tap.put(Traffic(self.now(), Way.NOTED, name, (value,)))
        return value

    def sent(self, channel: str, data: bytes, *, secret: bool = False) -> None:
        self.tap.put(Traffic(self.now(), Way.SENT, channel, () if secret else (data,)))

    def received(self, channel: str, *packets: bytes, at_s: float | None = None) -> None:
        """`at_s` is for a link that knows when the last of them came, better than the poll that finds them."""
        self.heard_s = self.now() if at_s is None else at_s
        self.tap.put(Traffic(self.heard_s, Way.RECEIVED, channel, packets))

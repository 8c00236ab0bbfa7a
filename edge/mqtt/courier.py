"""Publishes the outbox until its receiver acknowledges it. A broker sends PUBACK even for a message that it drops."""

import time
from collections.abc import Callable
from typing import NamedTuple

from biostation.edge.sessions.messages import OutboxMessage
from biostation.edge.sessions.outbox import Outbox

WINDOW = 32  # messages that may be out and unacknowledged
FIRST_PAUSE_S, LONGEST_PAUSE_S = 5.0, 120.0


class _Sent(NamedTuple):
    at_s: float
    pause_s: float


class Courier:
    """A new one begins by sending the whole window."""

    def __init__(self, outbox: Outbox, send: Callable[[OutboxMessage], bool]) -> None:
        self._outbox, self._send = outbox, send
        self._sent: dict[str, _Sent] = {}

    def publish(self) -> None:
        window, now_s = self._outbox.oldest(WINDOW), time.monotonic()
        self._sent = {message.id: self._sent[message.id] for message in window if message.id in self._sent}
        for message in window:
            last = self._sent.get(message.id)
            if last and now_s < last.at_s + last.pause_s:
                continue
            if not self._send(message):
                return
            self._sent[message.id] = _Sent(now_s, min(2 * last.pause_s, LONGEST_PAUSE_S) if last else FIRST_PAUSE_S)

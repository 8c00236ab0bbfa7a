"""Joins a reception to a broker."""

import logging
import queue
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Self

from paho.mqtt.client import MQTTMessage

from biostation.edge.mqtt.address import Topics
from biostation.edge.mqtt.bulletin import Bulletin, offline
from biostation.edge.mqtt.commands import Commands
from biostation.edge.mqtt.connection import Connection, Route
from biostation.edge.mqtt.courier import Courier
from biostation.edge.mqtt.intake import Authentic, Intake
from biostation.edge.mqtt.messages import Reply
from biostation.edge.mqtt.quiet_log import QuietLog
from biostation.edge.sessions.messages import SessionRecord
from biostation.edge.sessions.reception import Reception
from biostation.edge.sessions.turns import STOP_WAIT_S

MOST_WAITING = 256  # commands, and likewise results that wait for the broker
LOOK_EVERY_S = 0.5


class MqttLink:
    """Entering it returns at once, whether or not the broker is there.

    paho's thread only authenticates. One thread carries out commands in order, and one publishes everything else.
    """

    def __init__(self, reception: Reception) -> None:
        self.port = reception.home.config.mqtt.port
        self._reception = reception
        self._topics = Topics(reception.home.config.name)
        self._log = QuietLog()
        self._intake = Intake(reception.accounts, self._log)
        self._commands = Commands(reception, self._on_receipt)
        self._waiting: queue.Queue[Authentic | None] = queue.Queue(MOST_WAITING)
        self._ended: deque[tuple[str, str]] = deque(maxlen=MOST_WAITING)  # account and reference
        self._replying = threading.Lock()
        self._changed, self._closing = threading.Event(), threading.Event()
        self._connection = Connection(
            lambda: self._route(), offline(reception), self._start_afresh, self._take, self._log
        )
        self._route: Callable[[], Route] = partial(Route.named, reception.home.config.mqtt, reception.home.folder)
        self._resources = ExitStack()
        self._start_afresh()

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            if self._reception.home.config.mqtt.host is None:
                from biostation.edge.mqtt.embedded import embedded_broker  # amqtt is slow to import

                route = resources.enter_context(embedded_broker(self.port, self._topics, self._reception.accounts))
                self._route = lambda: route
            self.port = self._route().port  # and an unusable file is an error now, not a line in the log
            resources.enter_context(self._connection)
            for work in (self._answer_commands, self._publish_changes):
                thread = threading.Thread(target=work, name="mqtt", daemon=True)
                thread.start()
                resources.callback(thread.join, STOP_WAIT_S)
            self._reception.subscribe(self._on_change)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources, suppress(queue.Full):
            self._closing.set()
            self._changed.set()
            self._waiting.put_nowait(None)

    @property
    def connected(self) -> bool:
        return self._connection.connected

    @property
    def healthy(self) -> bool:
        """The broker has lately acknowledged a message."""
        return self._connection.healthy

    def _take(self, message: MQTTMessage) -> None:
        if command := self._intake.admit(message):
            try:
                self._waiting.put_nowait(command)
            except queue.Full:
                self._log.write(logging.WARNING, "MQTT dropped a command because too many are waiting.")

    def _on_change(self, record: SessionRecord | None) -> None:
        if record and record.channel == "mqtt":
            self._ended.append((record.requested_by, record.reference))
        self._changed.set()

    def _on_receipt(self, identities: tuple[str, ...]) -> None:
        if identities:
            self._changed.set()
        else:
            self._start_afresh()

    def _start_afresh(self) -> None:
        self._bulletin = Bulletin(self._reception, self._connection)
        self._courier = Courier(self._reception.outbox, partial(self._connection.publish, self._topics.decisions))
        self._changed.set()

    def _answer_commands(self) -> None:
        while (command := self._waiting.get()) and not self._closing.is_set():
            with self._log.guarding("answer a command"), self._replying:
                self._connection.publish(self._topics.replies(command.caller.name), self._commands.answer(command))
            if self._ended:
                self._changed.set()

    def _publish_changes(self) -> None:
        while not self._closing.is_set():
            self._changed.wait(LOOK_EVERY_S)
            self._changed.clear()
            if self.connected:
                for publish in (self._publish_endings, self._bulletin.publish, self._courier.publish):
                    with self._log.guarding("publish"):
                        publish()

    def _publish_endings(self) -> None:
        """Not while a command is being answered, or a "running" could follow its own session's "finished"."""
        if not self._replying.acquire(blocking=False):
            return
        try:
            while self._ended:
                name, reference = ended = self._ended.popleft()
                if account := self._reception.accounts.find(name):
                    # Read only now: the client may have been erased while the broker was away.
                    reply = Reply(session=self._reception.session(reference, account.caller("mqtt")))
                    if not self._connection.publish(self._topics.replies(name), reply):
                        self._ended.appendleft(ended)
                        return
        finally:
            self._replying.release()

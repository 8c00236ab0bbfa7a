"""The broker of a station that names none: amqtt, on loopback, in a thread of its own."""

# amqtt publishes no types.
# mypy: disable-error-code="import-untyped, misc, no-any-return"

import asyncio
import logging
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.contexts import Action, BrokerConfig, ListenerConfig, ListenerType
from amqtt.mqtt.protocol.broker_handler import BrokerProtocolHandler
from amqtt.session import Session

from biostation.core.errors import BiostationError
from biostation.edge.mqtt.access import STATION, Access
from biostation.edge.mqtt.address import LOOPBACK, Topics
from biostation.edge.mqtt.connection import Route, send_at_once
from biostation.edge.sessions.accounts import Accounts

GREETING_DEADLINE_S = 5.0
STOP_DEADLINE_S = 5.0
LARGEST_PACKET_BYTES = 65_536
MOST_UNSENT_BYTES = 1_000_000  # to one client
_LISTENER = "default"


@contextmanager
def embedded_broker(port: int, topics: Topics, accounts: Accounts) -> Iterator[Route]:
    """Yields the station's own way in."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = f"The embedded MQTT broker cannot listen on {LOOPBACK}:{port}: {os.strerror(error.errno or 0)}"
        remedy = "In the [mqtt] table of station.toml, choose another port, or name the broker that runs there as host."
        raise BiostationError(cause, remedy) from None
    send_at_once(listener)  # its connections inherit this
    for name in ("amqtt", "transitions"):  # they log each connection, and what strangers send
        logging.getLogger(name).setLevel(logging.CRITICAL)
    access, stop = Access(topics, accounts), Future[None]()
    thread = threading.Thread(target=asyncio.run, args=[_serve(listener, access, stop)], name="broker", daemon=True)
    route = Route(LOOPBACK, listener.getsockname()[1], username=STATION, password=access.station_password)
    thread.start()
    try:
        yield route
    finally:
        stop.set_result(None)
        thread.join(STOP_DEADLINE_S)


async def _serve(listener: socket.socket, access: Access, stop: Future[None]) -> None:
    """It keeps nothing worth an orderly end: `asyncio.run` cancels what is left."""
    # amqtt's tasks fail unheeded whenever a client leaves at the wrong moment.
    asyncio.get_running_loop().set_exception_handler(lambda *_: None)
    broker = _Broker(access)
    await broker.start()
    server = await asyncio.start_server(broker.serve, sock=listener)
    await asyncio.wrap_future(stop)
    server.close()


class _Broker(Broker):
    """amqtt's plugins are not enough. They are asked neither about wills nor about retained messages, and only after
    a newcomer has displaced the client whose id it gave. Waiting for them also lets subscriptions change in
    mid-broadcast, which loses the message.
    """

    def __init__(self, access: Access) -> None:
        super().__init__(BrokerConfig(listeners={_LISTENER: ListenerConfig(type=ListenerType.EXTERNAL)}, plugins={}))
        self._access = access

    async def serve(self, incoming: asyncio.StreamReader, outgoing: asyncio.StreamWriter) -> None:
        """Every connection is a new, clean session, whatever id it gives."""
        identity, reader, writer = secrets.token_hex(16), _Reader(incoming), _Writer(outgoing)
        try:
            with suppress(Exception):  # bytes that are not MQTT raise errors of all kinds
                async with asyncio.timeout(GREETING_DEADLINE_S):
                    handler, session = await BrokerProtocolHandler.init_from_connect(
                        reader, writer, self.plugins_manager
                    )
                session.client_id, session.clean_session = identity, True
                session.will_flag &= session.username == STATION
                await self._handle_client_session(reader, writer, session, handler, self._servers[_LISTENER], _LISTENER)
        finally:
            outgoing.close()
            await self._cleanup_session(identity)

    async def retain_message(
        self,
        source_session: Session | None,
        topic_name: str | None,
        data: bytes | bytearray | None,
        qos: int | None = None,
    ) -> None:
        """Only the station's, which every application may read."""
        if source_session and source_session.username == STATION:
            await super().retain_message(source_session, topic_name, data, qos)

    async def _authenticate(self, session: Session, _: ListenerConfig) -> bool:
        return self._access.rights(session.username, session.password) is not None

    async def _topic_filtering(self, session: Session, topic: str, action: Action) -> bool:
        if (rights := self._access.rights(session.username, session.password)) is None:
            return False
        if action is Action.PUBLISH:
            return rights.may_write(topic)
        wildcard = action is Action.SUBSCRIBE and ("#" in topic or "+" in topic)  # each delivery is checked
        return wildcard or rights.may_read(topic)

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """amqtt would greet a newcomer with those of everyone else's subscriptions."""
        if any(subscriber is session for subscriber, _ in self.subscriptions.get(subscription[0], [])):
            await super()._publish_retained_messages_for_subscription(subscription, session)


class _Reader(StreamReaderAdapter):
    async def read(self, n: int = -1) -> bytes:
        if not 0 <= n <= LARGEST_PACKET_BYTES:
            raise ConnectionAbortedError("The packet is too large")
        return await super().read(n)


class _Writer(StreamWriterAdapter):
    async def drain(self) -> None:
        """A client that has stopped reading is dropped, not waited for."""
        if self._writer.transport.get_write_buffer_size() > MOST_UNSENT_BYTES:
            self._writer.transport.abort()

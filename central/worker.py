"""Takes requests from the shared queue and answers them. It can be killed at any moment: the station sends again."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pika
from pika.adapters.thread_safe_connection import Connection
from pika.exceptions import AMQPError

from biostation.central import topics
from biostation.central.centre import Centre
from biostation.central.clerk import REFUSED, Clerk
from biostation.central.envelope import LIFETIME_S, Channel
from biostation.central.gate import Gate, Objection, Refusal
from biostation.central.replies import answer_reply, error_reply
from biostation.core.errors import BiostationError, VaultError
from biostation.edge.mqtt.quiet_log import QuietLog
from biostation.edge.vault.store import Contention, StoreUnavailable
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import CentreUnreachable

log = logging.getLogger(__name__)

PREFETCH = 2
RETRY_AFTER_S = 1.0
QUEUE_LIMITS = {"x-message-ttl": 1000 * LIFETIME_S, "x-max-length-bytes": 1 << 30}


class Worker:
    def __init__(self, centre: Centre, models: ModelStore) -> None:
        self._access = centre.access
        self._gate, self._clerk = Gate(centre), Clerk(centre, models)
        logging.getLogger("pika").setLevel(logging.CRITICAL)  # it writes several tracebacks for each attempt
        self._quiet_log = QuietLog()
        self._busy = threading.Lock()

    def handle(self, station: str, message: bytes) -> tuple[str, bytes] | None:
        """The topic and bytes of the reply. There is none to a forgery, nor while the database is away."""
        try:
            with self._busy:
                channel, reply = self._reply(station, message)
        except (StoreUnavailable, Contention) as error:
            self._quiet_log.write(logging.ERROR, f"Requests go unanswered: {error}")
            return None
        return (topics.replies(station, channel.header.line), channel.seal_reply(reply)) if channel else None

    def file_counts(self) -> None:
        with self._busy, suppress(VaultError):  # they wait for the next time
            self._clerk.file_counts()

    def serve(self, stopping: threading.Event, on_ready: Callable[[], None] = lambda: None) -> None:
        """Until `stopping`, through any outage of the broker or the database."""
        while not stopping.is_set():
            try:
                self._consume(stopping, on_ready)
            except (AMQPError, OSError) as error:
                where = f"{self._access.host}:{self._access.amqp_port}"
                self._quiet_log.write(logging.ERROR, f"RabbitMQ at {where}: {type(error).__name__}. Trying on.")
            stopping.wait(RETRY_AFTER_S)

    def _consume(self, stopping: threading.Event, on_ready: Callable[[], None]) -> None:
        access = self._access
        parameters = pika.ConnectionParameters(
            access.host,
            access.amqp_port,
            credentials=pika.PlainCredentials(access.worker.username, access.worker.password),
            ssl_options=pika.SSLOptions(access.tls(), access.host),
        )
        with Connection(parameters) as connection:
            queue = connection.channel()
            queue.queue_declare(topics.QUEUE, durable=True, arguments=QUEUE_LIMITS)
            queue.queue_bind(topics.QUEUE, topics.EXCHANGE, topics.routing_key(topics.requests("*")))
            queue.basic_qos(prefetch_count=PREFETCH)
            queue.add_on_cancel_callback(lambda _: connection.abort())  # the queue was deleted
            queue.basic_consume(topics.QUEUE, self._on_message)
            log.info("RabbitMQ at %s:%s: taking requests", access.host, access.amqp_port)
            on_ready()
            while queue.is_open and not stopping.wait(RETRY_AFTER_S):
                self.file_counts()
        self.file_counts()

    def _on_message(self, queue: Any, delivery: Any, _: object, message: bytes) -> None:
        reply = None
        with self._quiet_log.guarding("take a request"):
            reply = self.handle(topics.sender_of(delivery.routing_key), message)
        with suppress(AMQPError):
            if reply:
                queue.basic_publish(topics.EXCHANGE, topics.routing_key(reply[0]), reply[1])
            queue.basic_ack(delivery.delivery_tag)

    def _reply(self, station: str, message: bytes) -> tuple[Channel | None, bytes]:
        try:
            request, channel = self._gate.admit(station, message)
        except Refusal as refusal:
            self._note(station, refusal.objection)
            return refusal.channel, error_reply(refusal.advice()) if refusal.channel else b""
        try:
            return channel, answer_reply(self._clerk.answer(station, request))
        except (StoreUnavailable, Contention):
            raise
        except BiostationError as error:
            if isinstance(error, VaultError):
                log.error("A request of %s failed: %s", station, error)
            return channel, error_reply(error)
        except Exception:
            log.exception("A request of %s failed", station)
            return channel, error_reply(CentreUnreachable("The centre failed on this request", "See the centre's log."))

    def _note(self, station: str, objection: Objection) -> None:
        if objection is Objection.FLOOD:
            self._quiet_log.write(logging.WARNING, f"Refused messages on the topic of {station}: flood")
        else:
            log.warning("Refused a message on the topic of %.80r: %s", station, objection)
        if objection is not Objection.STRANGER:
            self._clerk.count(station, REFUSED + objection)

"""Takes requests from the shared queue and answers them. It can be killed at any moment: the station sends again."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import pika
from pika.adapters.thread_safe_connection import Connection
from pika.exceptions import AMQPError

from biostation.central import topics
from biostation.central.centre import Centre
from biostation.central.envelope import LIFETIME_S
from biostation.central.office import Office
from biostation.edge.mqtt.quiet_log import QuietLog
from biostation.edge.verifier.models import ModelStore

log = logging.getLogger(__name__)

PREFETCH = 16  # the most that are answered together
RETRY_AFTER_S = 1.0
IDLE_AFTER_S = 0.5
COUNTS_WAIT_S = 15.0  # unless the worker is idle sooner
QUEUE_LIMITS = {"x-message-ttl": 1000 * LIFETIME_S, "x-max-length-bytes": 1 << 30}


class Delivery(NamedTuple):
    tag: int
    station: str
    message: bytes


class Worker:
    def __init__(self, centre: Centre, models: ModelStore) -> None:
        self._access, self._office = centre.access, Office(centre, models)
        logging.getLogger("pika").setLevel(logging.CRITICAL)  # it writes several tracebacks for each attempt
        self._quiet_log = QuietLog()
        self._counts_due_s = 0.0

    def serve(self, stopping: threading.Event, on_ready: Callable[[], None] = lambda: None) -> None:
        """Until `stopping`, through any outage of the broker or the database."""
        while not stopping.is_set():
            try:
                self._consume(stopping, on_ready)
            except (AMQPError, OSError) as error:
                where = f"{self._access.host}:{self._access.amqp_port}"
                self._quiet_log.write(logging.ERROR, f"RabbitMQ at {where}: {type(error).__name__}. Trying on.")
            self._office.file_counts()
            stopping.wait(RETRY_AFTER_S)

    def _consume(self, stopping: threading.Event, on_ready: Callable[[], None]) -> None:
        access = self._access
        parameters = pika.ConnectionParameters(
            access.host,
            access.amqp_port,
            credentials=pika.PlainCredentials(access.worker.username, access.worker.password),
            ssl_options=pika.SSLOptions(access.tls(), access.host),
        )
        inbox = SimpleQueue[Delivery]()

        def receive(_: object, method: Any, __: object, message: bytes) -> None:
            inbox.put(Delivery(method.delivery_tag, topics.sender_of(method.routing_key), message))

        with Connection(parameters) as connection:
            queue = connection.channel()
            queue.queue_declare(topics.QUEUE, durable=True, arguments=QUEUE_LIMITS)
            queue.queue_bind(topics.QUEUE, topics.EXCHANGE, topics.routing_key(topics.requests("*")))
            queue.basic_qos(prefetch_count=PREFETCH)
            queue.add_on_cancel_callback(lambda _: connection.abort())  # the queue was deleted
            queue.basic_consume(topics.QUEUE, receive)
            log.info("RabbitMQ at %s:%s: taking requests", access.host, access.amqp_port)
            on_ready()
            while queue.is_open and not stopping.is_set():
                self._answer_waiting(queue, inbox)

    def _answer_waiting(self, queue: Any, inbox: SimpleQueue[Delivery]) -> None:
        if waiting := _all_in(inbox):
            with self._quiet_log.guarding("take a request"), suppress(AMQPError):
                for reply in self._office.handle([(each.station, each.message) for each in waiting]):
                    queue.basic_publish(topics.EXCHANGE, topics.routing_key(reply.topic), reply.message)
            queue.basic_ack(waiting[-1].tag, multiple=True)
        if not waiting or time.monotonic() > self._counts_due_s:
            self._office.file_counts()
            self._counts_due_s = time.monotonic() + COUNTS_WAIT_S


def _all_in(inbox: SimpleQueue[Delivery]) -> list[Delivery]:
    """It waits only for the first."""
    try:
        first = inbox.get(timeout=IDLE_AFTER_S)
    except Empty:
        return []
    return [first, *(inbox.get() for _ in range(inbox.qsize()))]

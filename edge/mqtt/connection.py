"""One lasting connection to a broker, made anew whenever it fails."""

import logging
import secrets
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import BaseModel

from biostation.core.clock import wall_time
from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.settings.mqtt import MqttSettings
from biostation.edge.mqtt.address import LOOPBACK, Topics
from biostation.edge.mqtt.messages import Health
from biostation.edge.mqtt.quiet_log import QuietLog

log = logging.getLogger(__package__)

CONNECT_DEADLINE_S = 3.0
RETRY_AFTER_S = 1.0
KEEP_ALIVE_S = 10
SILENT_AFTER_S = 10.0  # without an acknowledgement; health is published far more often
FAREWELL_WAIT_S = 1.0
MOST_QUEUED = 512  # messages in paho's memory
_NOT_YET_VALID, _EXPIRED = 9, 10  # OpenSSL's X509_V_ERR_CERT_*


@dataclass(frozen=True)
class Route:
    host: str
    port: int
    tls: ssl.SSLContext | None = None
    username: str | None = None
    password: str | None = None

    @classmethod
    def named(cls, settings: MqttSettings, home: Path) -> Self:
        ca, certificate, key, password_file = (
            home / path.expanduser() if path else None
            for path in (settings.ca_file, settings.certificate_file, settings.key_file, settings.password_file)
        )
        password = read_text(password_file, most_megabytes=1).rstrip("\r\n") if password_file else None
        tls = _tls(ca, certificate, key) if ca else None
        return cls(settings.host or LOOPBACK, settings.port, tls, settings.username, password)


class Connection:
    """Each attempt has a new paho client, so nothing piles up in memory while the broker is away.

    `route` is asked each time, so that a renewed certificate or password needs no restart.
    """

    def __init__(
        self,
        route: Callable[[], Route],
        will: Health,
        on_ready: Callable[[], None],
        on_command: Callable[[MQTTMessage], None],
        quiet_log: QuietLog,
    ) -> None:
        self._route, self._will, self._on_ready, self._on_command = route, will, on_ready, on_command
        self._log = quiet_log
        self._topics = Topics(will.station)
        self._client: Client | None = None  # once it is subscribed
        self._acknowledged_s: float | None = None
        self._client_id = f"biostation{secrets.token_hex(6)}"  # whoever guessed it could displace the station
        self._trouble = ""
        self._log_says_connected = False
        self._ended = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="mqtt connection", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._ended.set()
        self._thread.join(2 * FAREWELL_WAIT_S)  # an attempt that hangs longer ends by itself

    @property
    def connected(self) -> bool:
        return self._client is not None

    @property
    def healthy(self) -> bool:
        last_s = self._acknowledged_s
        return self.connected and last_s is not None and time.monotonic() - last_s < SILENT_AFTER_S

    def publish(self, topic: str, message: BaseModel, *, retain: bool = False) -> bool:
        """False if the broker is away or behind."""
        if (client := self._client) is None:
            return False
        return client.publish(topic, message.model_dump_json(), 1, retain).rc == MQTTErrorCode.MQTT_ERR_SUCCESS

    def _keep_up(self) -> None:
        while not self._closing.is_set():
            with self._log.guarding("connect"):
                route = self._route()
                trouble = self._attempt(route)
                line = f"MQTT broker {route.host}:{route.port}: {trouble}. The station keeps trying."
                if not self._closing.is_set() and self._log.write(logging.WARNING, line):
                    self._log_says_connected = False
            self._closing.wait(RETRY_AFTER_S)

    def _attempt(self, route: Route) -> str:
        """Serve for as long as the connection lasts, and return why it ended."""
        self._ended.clear()
        self._acknowledged_s = None
        self._trouble = "it did not let the station in; check the port, TLS and the station's certificate"
        client = self._new_client(route)
        try:
            client.connect(route.host, route.port, KEEP_ALIVE_S)
        except OSError as error:
            return explained(error)
        client.loop_start()
        try:
            while not self._closing.is_set() and not self._ended.wait(SILENT_AFTER_S):
                if not self.healthy:
                    return "it acknowledges nothing"
            if self._closing.is_set() and self.connected:
                self._say_farewell(client)
            return self._trouble
        finally:
            client.disconnect()
            client.loop_stop()
            self._client = None

    def _new_client(self, route: Route) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, self._client_id, reconnect_on_failure=False)
        client.connect_timeout = CONNECT_DEADLINE_S
        client.max_queued_messages = MOST_QUEUED
        client.will_set(self._topics.health, self._will.model_dump_json(), qos=1, retain=True)
        client.username_pw_set(route.username, route.password)
        if route.tls:
            client.tls_set_context(route.tls)
        client.on_socket_open = lambda _, __, opened: send_at_once(cast(socket.socket, opened))
        client.on_connect = lambda client, _, __, reason, ___: self._guarded(self._subscribe, client, reason)
        client.on_subscribe = lambda client, _, __, reasons, ___: self._guarded(self._begin, client, reasons[0])
        client.on_message = self._receive
        client.on_publish = self._note_acknowledgement
        client.on_disconnect = self._end
        return client

    def _guarded(self, step: Callable[[Client], None], client: Client, reason: ReasonCode) -> None:
        """A step of the greeting that is refused or fails ends the attempt."""
        with self._log.guarding("greet the broker"):
            if not reason.is_failure:
                return step(client)
            self._trouble = f"it refused the station ({reason}); check its credential and the broker's ACL"
        return self._end()

    def _subscribe(self, client: Client) -> None:
        client.subscribe(self._topics.commands("+"), qos=1)

    def _begin(self, client: Client) -> None:
        self._client, self._trouble = client, "the connection was lost"
        if not self._log_says_connected:
            log.info("MQTT broker %s:%s: connected", client.host, client.port)
            self._log_says_connected = True
        self._on_ready()

    def _receive(self, _: Client, __: object, message: MQTTMessage) -> None:
        with self._log.guarding("take a command"):
            self._on_command(message)

    def _note_acknowledgement(self, *_: object) -> None:
        self._acknowledged_s = time.monotonic()

    def _end(self, *_: object) -> None:
        self._client = None
        self._ended.set()

    def _say_farewell(self, client: Client) -> None:
        """After an orderly end, the broker does not publish the will."""
        with suppress(RuntimeError, ValueError):  # paho's words for a lost connection and a full queue
            client.publish(self._topics.health, self._will.model_dump_json(), 1, True).wait_for_publish(FAREWELL_WAIT_S)


def send_at_once(line: socket.socket) -> None:
    """Nagle's algorithm would hold a reply that follows a PUBACK for 40 ms."""
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _tls(ca: Path, certificate: Path | None, key: Path | None) -> ssl.SSLContext:
    files = str(ca)
    try:
        context = ssl.create_default_context(cafile=ca)
        if certificate:
            files = f"{certificate} and {key}"
            context.load_cert_chain(certificate, key, password="")  # or OpenSSL would ask at the terminal
    except OSError as error:
        remedy = "Give readable PEM files in [mqtt], with a key that fits the certificate and has no passphrase."
        raise InputError(f"{files}: {error.strerror}", remedy) from None
    return context


def explained(error: OSError) -> str:
    if not isinstance(error, ssl.SSLCertVerificationError):
        return f"it cannot be reached ({error.strerror or error})"
    if error.verify_code in (_NOT_YET_VALID, _EXPIRED):
        return f"its {error.verify_message}; this computer's clock says {wall_time():%Y-%m-%d}, so check that first"
    return f"its certificate is not trusted ({error.verify_message}); check host and ca_file"

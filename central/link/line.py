"""Requests and replies over MQTT. A request is sent until the centre itself answers, so the broker may lose any."""

import queue
import secrets
import socket
import ssl
import threading
import time
from contextlib import suppress
from typing import cast

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from biostation.central import topics
from biostation.central.codec import Malformed, encode
from biostation.central.credential import Credential
from biostation.central.envelope import MOST_BYTES, NONCE_BYTES, Channel, Sender
from biostation.central.messages import Answer, Request
from biostation.central.replies import read_reply
from biostation.core.errors import InputError, VaultError
from biostation.core.settings.central import CentralLinkSettings
from biostation.edge.mqtt.connection import CONNECT_DEADLINE_S, KEEP_ALIVE_S, explained, send_at_once
from biostation.edge.verifier.register import CentreUnreachable

FIRST_RESEND_S = 2.0  # and twice as long each time; sooner would add to a busy centre's queue
RETRY_AFTER_S = 1.0
REMEDY = "Check the network and the centre. Until it answers, identify its clients by other means."
SHUT_OUT = "it refuses this station, which may have been revoked"
REJOIN = "See `biostation central fleet` at the centre. A revoked station must be added and joined again."


class Line:
    """It connects when first used, and again whenever the connection is lost. Threads may share it."""

    def __init__(self, credential: Credential, settings: CentralLinkSettings) -> None:
        self._credential, self._settings = credential, settings
        self._sender = Sender(
            credential.station,
            secrets.token_hex(8),
            Ed25519PrivateKey.from_private_bytes(bytes.fromhex(credential.signing_key)),
            X25519PublicKey.from_public_bytes(bytes.fromhex(credential.centre_key)),
        )
        self._client: Client | None = None  # while it is subscribed
        self._trouble = "it does not answer"
        self._last_failure: CentreUnreachable | None = None
        self._awaited: dict[bytes, tuple[Channel, queue.SimpleQueue[bytes]]] = {}  # by nonce
        self._tried, self._ended, self._closing = threading.Event(), threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="centre", daemon=True)
        self._starting = threading.Lock()

    def close(self) -> None:
        self._closing.set()
        self._ended.set()

    @property
    def connected(self) -> bool:
        return self._client is not None

    @property
    def failure(self) -> CentreUnreachable | None:
        """What is known to be wrong now."""
        return self._link_down() if self._tried.is_set() and not self.connected else self._last_failure

    def call(self, request: Request[Answer]) -> Answer:
        """Raises what the centre raised, or CentreUnreachable: at once if the link is known to be down."""
        self._connect()
        try:
            answer = self._exchange(request)
        except CentreUnreachable as failure:
            self._last_failure = failure
            raise
        self._last_failure = None
        return answer

    def _exchange(self, request: Request[Answer]) -> Answer:
        if not self.connected:
            raise self._link_down()
        plain, replies = encode((type(request).__name__, encode(request))), queue.SimpleQueue[bytes]()
        allowed_s, pause_s = request.patience * self._settings.deadline_s, request.patience * FIRST_RESEND_S
        deadline_s, nonces = time.monotonic() + allowed_s, []
        try:
            while (left_s := deadline_s - time.monotonic()) > 0:
                nonces.append(self._send(plain, replies))
                with suppress(queue.Empty):
                    return cast(Answer, read_reply(request.answer, replies.get(timeout=min(pause_s, left_s))))
                pause_s *= 2
        except Malformed:
            raise CentreUnreachable("The centre is of another release", "Install the centre's release here.") from None
        finally:
            for nonce in nonces:
                del self._awaited[nonce]
        raise CentreUnreachable(f"The centre gave no answer within {allowed_s:g} s", REMEDY)

    def _connect(self) -> None:
        with self._starting:
            if self._thread.ident is None:
                self._thread.start()
        self._tried.wait(self._settings.deadline_s)

    def _link_down(self) -> CentreUnreachable:
        where = f"{self._settings.host}:{self._settings.port}"
        remedy = REJOIN if self._trouble == SHUT_OUT else REMEDY
        return CentreUnreachable(f"The link to the centre at {where} is down: {self._trouble}", remedy)

    def _send(self, plain: bytes, replies: queue.SimpleQueue[bytes]) -> bytes:
        """In a new envelope each time, since the centre opens none twice."""
        message, channel = self._sender.seal(plain)
        if len(message) > MOST_BYTES:
            raise InputError(f"The features are larger than {MOST_BYTES >> 20} MiB", "Give fewer or shorter samples.")
        self._awaited[channel.header.nonce] = channel, replies
        if client := self._client:
            client.publish(topics.requests(self._sender.station), message)
        return channel.header.nonce

    def _receive(self, _: Client, __: object, message: MQTTMessage) -> None:
        reply = bytes(message.payload)
        if awaited := self._awaited.get(reply[:NONCE_BYTES]):
            channel, replies = awaited
            with suppress(VaultError):  # not from the centre
                replies.put(channel.open_reply(reply))

    def _keep_up(self) -> None:
        while not self._closing.is_set():
            self._ended.clear()
            client = self._new_client()
            try:
                client.connect(self._settings.host, self._settings.port, KEEP_ALIVE_S)
            except OSError as error:
                self._trouble = explained(error)
            else:
                client.loop_start()
                if not self._closing.is_set():
                    self._ended.wait()
                client.disconnect()
                client.loop_stop()
            self._client = None
            self._tried.set()
            self._closing.wait(RETRY_AFTER_S)

    def _new_client(self) -> Client:
        account = topics.account(self._sender.station)
        client = Client(CallbackAPIVersion.VERSION2, f"{account}.{self._sender.line}", reconnect_on_failure=False)
        client.connect_timeout = CONNECT_DEADLINE_S
        client.username_pw_set(account, self._credential.password)
        client.tls_set_context(ssl.create_default_context(cadata=self._credential.authority_pem))
        client.on_socket_open = lambda _, __, opened: send_at_once(cast(socket.socket, opened))
        client.on_connect = lambda client, _, __, reason, ___: self._subscribe(client, reason)
        client.on_subscribe = lambda client, *_: self._begin(client)
        client.on_disconnect = lambda *_: self._ended.set()
        client.on_message = self._receive
        return client

    def _subscribe(self, client: Client, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._trouble = SHUT_OUT
        else:
            client.subscribe(topics.replies(self._sender.station, self._sender.line))

    def _begin(self, client: Client) -> None:
        self._client, self._trouble = client, "the connection was lost"
        self._tried.set()

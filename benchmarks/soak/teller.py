"""The bank's side: an application and an operator on HTTP, and the outbox's receiver on MQTT."""

import hmac
import json
import secrets
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any, Self

import httpx
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.soak.logbook import Logbook
from benchmarks.soak.station_process import OPERATOR, STATION, TELLER, Credential, StationProcess, wait_for
from biostation.edge.mqtt.address import LOOPBACK, Topics
from biostation.edge.mqtt.messages import Health, Reply
from biostation.edge.sessions.messages import Code, OutboxMessage, SessionView, Signed, Verdict

ROUTES = {"verify": "/api/v1/verifications", "enrol": "/api/v1/enrolments"}
FINAL_REFUSALS = (Code.ALREADY_RULED, Code.EXPIRED, Code.UNKNOWN_REFERENCE)  # a clock step ages a referral
LONG_POLL_S = 5
REPLY_WAIT_S = 0.5
COMMAND_LIFE = timedelta(minutes=2)


class Teller:
    """It repeats each request until the station answers it, as an application may: none has an effect twice."""

    def __init__(self, station: StationProcess, credential: Credential) -> None:
        self._station, self._secret = station, credential.secret
        self._http = httpx.Client(auth=(TELLER, self._secret), timeout=4 * LONG_POLL_S, trust_env=False)

    def close(self) -> None:
        self._http.close()

    def start(self, kind: str, request: Mapping[str, object]) -> SessionView:
        return SessionView.model_validate(self._insist("POST", ROUTES[kind], json=request).json())

    def look_up(self, reference: str, wait_s: float = 0) -> SessionView | None:
        answer = self._insist("GET", "/api/v1/session", params={"reference": reference, "wait_s": wait_s})
        return SessionView.model_validate(answer.json()) if answer.is_success else None

    def await_result(self, reference: str) -> SessionView:
        def finished() -> SessionView | None:
            view = self.look_up(reference, LONG_POLL_S)
            return view if view and view.signed else None

        return wait_for(f"the result of {reference}", finished)

    def enrol(self, client: str, devices: Sequence[str]) -> str:
        """Whoever is seated. Returns the reference."""
        reference = f"enrolment-of-{client}"
        request = {"reference": reference, "client": client, "traits": devices, "id_checked": True, "consent": True}
        self.start("enrol", request)
        if (view := self.await_result(reference)).outcome is not Verdict.ENROLLED:
            raise RuntimeError(f"No one could be enrolled with {', '.join(devices)}: {view.explanation}")
        return reference

    def rule(self, reference: str, *, approve: bool) -> None:
        self._insist("POST", "/operator/rulings", json={"reference": reference, "approve": approve})

    def switch(self, trait: str, *, enabled: bool) -> None:
        self._insist("POST", "/operator/switch", json={"trait": trait, "enabled": enabled})

    def _insist(self, method: str, path: str, **more: Any) -> httpx.Response:
        def attempt() -> httpx.Response | None:
            with suppress(httpx.TransportError):
                answer = self._http.request(method, self._url(path), **more)
                if answer.is_success or answer.json()["code"] in FINAL_REFUSALS:
                    return answer
                if answer.status_code == HTTPStatus.UNAUTHORIZED:
                    self._http.post(self._url("/operator/sign-in"), json={"name": OPERATOR, "password": self._secret})
                elif answer.json()["code"] not in (Code.STATION_FAULT, Code.BUSY):
                    raise RuntimeError(f"{path} was refused: {answer.text}")
            return None

        return wait_for(f"an answer from {path}", attempt)

    def _url(self, path: str) -> str:
        return self._station.url.rstrip("/") + path


class Receiver:
    """It notes every result that it hears. Its commands expire by the station's clock, as its health last gave it."""

    def __init__(self, port: int, credential: Credential, logbook: Logbook) -> None:
        self._port, self._secret, self._logbook = port, credential.secret.encode(), logbook
        self._topics = topics = Topics(STATION)
        self._clock_ahead = timedelta()
        self._awaited, self._started = "", threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2, TELLER)
        client.reconnect_delay_set(1, 1)
        client.on_connect = self._on_connect
        client.message_callback_add(topics.health, self._on_health)
        client.message_callback_add(topics.decisions, self._on_outbox)
        client.message_callback_add(topics.replies(TELLER), self._on_reply)

    def __enter__(self) -> Self:
        self._client.connect(LOOPBACK, self._port)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def start(self, kind: str, request: Mapping[str, object]) -> bool:
        """False unless the station soon says that it has begun. The command may still arrive later."""
        self._awaited = str(request["reference"])
        self._started.clear()
        self._send(kind, request)
        return self._started.wait(REPLY_WAIT_S)

    def ask_for_backlog(self) -> None:
        self._send("acknowledge", {"ids": []})

    def _send(self, command: str, request: Mapping[str, object]) -> None:
        topic, expiry = self._topics.commands(TELLER), datetime.now(UTC) + self._clock_ahead + COMMAND_LIFE
        heading = {"version": 1, "id": secrets.token_hex(8), "expires_at": expiry.isoformat()}
        body = json.dumps(heading | {"command": command, "request": request})
        signature = hmac.new(self._secret, f"{topic}\n{body}".encode(), "sha256").hexdigest()
        self._client.publish(topic, f"{signature}\n{body}", qos=1)

    def _on_connect(self, *_: object) -> None:
        self._client.subscribe(f"{self._topics.root}/#", qos=1)

    def _on_health(self, _: Client, __: object, message: MQTTMessage) -> None:
        if station_time := Health.model_validate_json(message.payload).time:
            self._clock_ahead = station_time - datetime.now(UTC)

    def _on_outbox(self, _: Client, __: object, message: MQTTMessage) -> None:
        item = OutboxMessage.model_validate_json(message.payload)
        if item.kind == "decision":
            self._logbook.delivered.append((item.id, Signed.model_validate(item.body)))
        self._send("acknowledge", {"ids": [item.id]})

    def _on_reply(self, _: Client, __: object, message: MQTTMessage) -> None:
        if view := Reply.model_validate_json(message.payload).session:
            self._logbook.told += results_in(view)
            if view.reference == self._awaited:
                self._started.set()


def results_in(view: SessionView | None) -> list[tuple[str, Signed]]:
    return [(view.reference, signed) for signed in (view.signed, view.ruling) if signed] if view else []

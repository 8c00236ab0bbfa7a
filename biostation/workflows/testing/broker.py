"""The station behind its MQTT broker, and a teller application to command it."""

import hmac
import json
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple, Self

import pytest
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from biostation.core.clock import wall_time
from biostation.edge.mqtt import MqttLink
from biostation.edge.sessions.messages import Scope
from biostation.edge.sessions.reception import Reception
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.accounts import credential_document

SCOPES = (Scope.VERIFY, Scope.ENROL, Scope.ERASE, Scope.DEVICES, Scope.RECEIVE)
COMMAND_LIFE = timedelta(seconds=120)
PATIENCE_S = 900.0  # an enrolment by a real person

Json = dict[str, Any]


class Message(NamedTuple):
    topic: str  # below the station's root
    body: Json


class Broker:
    """`credential` is what `biostation accounts issue` prints, for an application of your own."""

    def __init__(self, credential: Json) -> None:
        self.credential = credential
        self.host, self.port = credential["mqtt"]["host"], credential["mqtt"]["port"]
        self.messages: list[Message] = []
        self._root = f"{credential['mqtt']['topic_root']}/"
        self._heard = threading.Condition()
        self._client = Client(CallbackAPIVersion.VERSION2)

    def __enter__(self) -> Self:
        self._client.username_pw_set(self.credential["name"], self.credential["secret"])
        self._client.on_connect = lambda client, *_: client.subscribe(f"{self._root}#", qos=1)
        self._client.on_message = lambda _client, _data, message: self._hear(message)
        self._client.connect(self.host, self.port)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def ask(self, command: str, **request: object) -> Json:
        """Sign and send a command, and return the reply."""
        name, identity = self.credential["name"], uuid.uuid4().hex
        topic, expiry = f"{self._root}commands/{name}", (wall_time() + COMMAND_LIFE).isoformat()
        body = json.dumps({"version": 1, "id": identity, "expires_at": expiry, "command": command, "request": request})
        signature = hmac.digest(self.credential["secret"].encode(), f"{topic}\n{body}".encode(), "sha256").hex()
        self._client.publish(topic, f"{signature}\n{body}", qos=1)
        return self.wait_for(f"replies/{name}", lambda reply: reply["id"] == identity)

    def enrol(self, client: str, **request: object) -> Json:
        return self._session("enrol", client=client, id_checked=True, consent=True, **request)

    def verify(self, client: str, **request: object) -> Json:
        return self._session("verify", client=client, **request)

    def wait_for(self, topic: str, matches: Callable[[Json], object] = bool, timeout_s: float = PATIENCE_S) -> Json:
        """The newest such message, which may have come already."""

        def found() -> Json | None:
            return next((body for heard, body in reversed(self.messages) if heard == topic and matches(body)), None)

        with self._heard:
            return self._heard.wait_for(found, timeout_s) or pytest.fail(f"No such message came on {topic}")

    def _session(self, command: str, **request: object) -> Json:
        """Once it has ended."""
        request = {"reference": uuid.uuid4().hex, **request}
        if error := self.ask(command, **request)["error"]:
            pytest.fail(f"The station refused to {command}: {error['code']}: {error['cause']}")

        def ended(reply: Json) -> bool:
            return reply["id"] is None and reply["session"]["reference"] == request["reference"]

        return dict(self.wait_for(f"replies/{self.credential['name']}", ended)["session"])

    def _hear(self, message: MQTTMessage) -> None:
        topic = message.topic.removeprefix(self._root)
        if message.payload and not topic.startswith("commands/"):
            with self._heard:
                self.messages.append(Message(topic, json.loads(message.payload)))
                self._heard.notify_all()


@contextmanager
def serving(home: Home, desk: SupervisedDesk) -> Iterator[Broker]:
    with (
        Reception(home, ModelStore(home.folder), desk, desk.attended_by(Attendant())) as reception,
        MqttLink(reception) as link,
    ):
        credential = credential_document(
            home, reception.accounts.add_application(f"rig-{uuid.uuid4().hex[:8]}", SCOPES)
        )
        credential["mqtt"]["port"] = link.port
        with Broker(credential) as broker:
            broker.wait_for("health", lambda health: health["online"])  # retained, so the subscription stands
            yield broker

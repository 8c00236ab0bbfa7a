"""Messages that the centre must not act on, sent to the test's own broker."""

import logging
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from biostation.central import envelope, gate, topics
from biostation.central.codec import encode
from biostation.central.messages import AskStatus, Change
from biostation.central.office import Office
from biostation.core.clock import wall_time
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import CentreUnreachable
from biostation.workflows.central.fleet import survey
from tests.running_station import wait_for


def sealed(link, request):
    return link.line._sender.seal(encode((type(request).__name__, encode(request))))[0]


def publish(link, message):
    link.status("anyone")
    link.line._client.publish(topics.requests(link.credential.station), message)


def await_refusal(deployment, link, objection):
    name = link.credential.station
    wait_for(lambda: f"Refused a message on the topic of '{name}': {objection}" in deployment.log_file.read_text())
    wait_for(lambda: {b.station: b for b in survey(deployment.centre, 2)}[name].refused_messages.get(objection))


@pytest.fixture
def link(station):
    return station.keeper("anyone")


@pytest.fixture
def erasure(client):
    return Change("0" * 32, "erase", client, "anna")


def test_a_replayed_message_is_refused(deployment, link, client):
    message = sealed(link, Change("0" * 32, "unlock", client, "anna"))
    publish(link, message)
    publish(link, message)
    await_refusal(deployment, link, "replayed")
    assert [entry.event for entry in link.client(client).history].count("unlocked") == 1


def test_an_altered_message_is_refused(deployment, link, erasure):
    message = sealed(link, erasure)
    publish(link, message[:-1] + bytes([message[-1] ^ 1]))
    await_refusal(deployment, link, "altered")
    assert link.status(erasure.client)


def test_one_stations_message_on_anothers_topic_is_refused(deployment, link, erasure, new_station):
    other = new_station().keeper("anyone")
    publish(other, sealed(link, erasure))
    await_refusal(deployment, other, "altered")
    assert link.status(erasure.client)


def test_an_expired_message_is_refused_and_the_station_is_told_why(deployment, link, erasure, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(CentreUnreachable, match="clock"):
        patch.setattr(envelope, "wall_time", lambda: wall_time() - timedelta(minutes=2))
        link.line.call(erasure)
    await_refusal(deployment, link, "expired")
    assert link.status(erasure.client)


def test_a_station_that_joined_before_the_centres_key_was_replaced_shows_in_the_fleet(deployment, link):
    sender = replace(link.line._sender, centre_key=X25519PrivateKey.generate().public_key())
    publish(link, sender.seal(b"")[0])
    await_refusal(deployment, link, "old_key")


def test_an_oversized_message_is_refused(deployment, link):
    publish(link, sealed(link, AskStatus("x" * envelope.MOST_BYTES)))
    await_refusal(deployment, link, "oversized")


def test_a_message_past_the_brokers_own_limit_is_logged_there_and_the_station_comes_back(link, server_site):
    publish(link, bytes(2 * envelope.MOST_BYTES + 1))
    wait_for(lambda: "max_packet_size" in (server_site.folder / "rabbitmq.log").read_text())

    def answers():
        with suppress(CentreUnreachable):
            return link.status("anyone") is None

    wait_for(answers)


def test_a_revoked_station_is_refused_by_the_workers_and_the_broker(deployment, link, erasure, monkeypatch):
    roster, name = deployment.centre.roster, link.credential.station
    with monkeypatch.context() as patch:  # as if the broker had not been told
        patch.setattr("biostation.central.roster.BrokerAccounts.expel", lambda *_: None)
        roster.revoke(name, "anna")
    with pytest.raises(CentreUnreachable, match="has revoked"):
        link.line.call(erasure)
    await_refusal(deployment, link, "revoked")
    roster.revoke(name, "anna")
    wait_for(lambda: "refuses this station" in str(link.line.failure))
    assert "added and joined again" in link.line.failure.remedy
    assert deployment.centre.home.vault.summary(erasure.client)


def test_floods_and_strangers_are_turned_away(deployment, link, monkeypatch, caplog):
    monkeypatch.setattr(gate, "BURST", 3)
    monkeypatch.setattr(gate, "MOST_PER_S", 0)
    office, name = Office(deployment.centre, ModelStore(deployment.home)), link.credential.station
    with caplog.at_level(logging.WARNING):
        replies = list(office.handle([(each, sealed(link, AskStatus("anyone"))) for each in [name] * 6 + ["nobody"]]))
    assert len(replies) == 4
    assert [message.rpartition(" ")[2] for message in caplog.messages] == ["flood", "stranger"]


@contextmanager
def mqtt_client(deployment, credential):
    account = topics.account(credential.station)
    client = Client(CallbackAPIVersion.VERSION2, f"{account}.abc", protocol=MQTTv5, reconnect_on_failure=False)
    client.username_pw_set(account, credential.password)
    client.tls_set_context(deployment.centre.access.tls())
    client.connect(credential.host, credential.port)
    client.loop_start()
    wait_for(client.is_connected)
    yield client
    client.disconnect()
    client.loop_stop()


@pytest.mark.parametrize("whose", ["own", "other"])
@pytest.mark.parametrize("action", ["subscribe", "publish"])
def test_a_station_has_only_its_own_topics(deployment, link, action, whose):
    name, verdicts, ended = link.credential.station if whose == "own" else "other", [], threading.Event()
    with mqtt_client(deployment, link.credential) as client:
        client.on_subscribe = lambda *told: verdicts.extend(told[3])
        client.on_publish = lambda *told: verdicts.append(told[3])
        client.on_disconnect = lambda *_: ended.set()
        if action == "subscribe":
            client.subscribe(topics.replies(name, "abc"))
        else:
            client.publish(topics.requests(name), b"", qos=1)
        wait_for(lambda: verdicts or ended.is_set())
    assert any(not verdict.is_failure for verdict in verdicts) == (whose == "own")

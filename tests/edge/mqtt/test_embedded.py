import logging
import socket
from types import SimpleNamespace

import psutil
import pytest

from biostation.core.errors import BiostationError
from biostation.edge.mqtt import MqttLink, embedded
from biostation.edge.mqtt.access import STATION
from biostation.edge.mqtt.address import Topics
from biostation.edge.mqtt.embedded import embedded_broker
from biostation.edge.sessions.messages import Scope
from tests.edge.mqtt.peers import ROOT, Application
from tests.running_station import wait_for


def test_it_listens_on_loopback_only(link):
    listening = [each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN]
    assert [address.ip for address in listening if address.port == link.port] == ["127.0.0.1"]


def test_a_port_in_use_is_a_clear_error(station, link):
    with (
        pytest.raises(BiostationError, match=rf"127.0.0.1:{link.port}: Address already in use.*another port"),
        embedded_broker(link.port, Topics("station"), station.reception.accounts),
    ):
        pass


def test_it_lets_go_of_its_port_and_clients_quietly(station, account, caplog):
    with MqttLink(station.reception) as link:
        lingering = Application(account(), link.port).__enter__()
    wait_for(lambda: not lingering.client.is_connected())
    lingering.__exit__()
    socket.create_server(("127.0.0.1", link.port)).close()
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_only_applications_with_their_secret_get_in(station, link, account):
    operator = station.reception.accounts.add_operator("olga", "manager", "a long password")
    strangers = [
        (None, None),
        (account().name, "wrong"),
        (STATION, ""),
        ("olga", "a long password"),
        ("olga", operator.secret),
    ]
    for name, secret in strangers:
        with Application(SimpleNamespace(name=name, secret=secret), link.port) as stranger:
            assert stranger.refusal == "Not authorized"


def test_an_application_hears_only_what_is_its_own(app, connect):
    teller = connect(Scope.VERIFY)
    app.ask("trigger", reference="private", trait="signature")
    wait_for(lambda: app.decisions("private"))
    assert teller.code("result", reference="private") == "unknown_reference"
    heard = {message.topic.removeprefix(f"{ROOT}/") for message in teller.heard}
    assert heard == {"health", "traits/gait/status", "traits/signature/status", f"replies/{teller.name}"}


def test_an_application_cannot_speak_for_another_or_for_the_station(app, connect):
    forger = connect(Scope.VERIFY, prepare=lambda client: client.will_set(f"{ROOT}/health", '"forged"', retain=True))
    for topic in (f"{ROOT}/health", f"{ROOT}/decisions", f"{ROOT}/replies/{app.name}"):
        forger.publish('"forged"', topic, retain=True)
    forger.publish(app.command("enrolment_status", {"id": "forged"}, client="Ada"), app.topic)
    forger.publish('"forged"', retain=True)
    forger.settle()
    forger.listening.clear()
    forger.client.socket().shutdown(socket.SHUT_RDWR)
    assert forger.listening.wait(60)
    newcomer = connect()
    newcomer.settle()
    app.settle()
    assert not [message.topic for message in app.heard + newcomer.heard if b"forged" in message.payload]


def test_revocation_silences_a_connected_subscriber(station, app, connect):
    revoked = connect()
    station.reception.accounts.revoke(revoked.name)
    revoked.publish(revoked.command("configure", trait="gait", enabled=False))
    app.ask("trigger", reference="after revocation", trait="signature")
    wait_for(lambda: app.decisions("after revocation"))
    app.settle()
    assert not revoked.decisions("after revocation")
    assert not station.reception.switched_off


def test_a_refused_client_does_not_displace_the_one_whose_id_it_gives(link, app):
    with Application(SimpleNamespace(name=app.name, secret="wrong"), link.port) as stranger:
        assert stranger.refusal
    app.settle()


@pytest.mark.parametrize("garbage", [b"GET / HTTP/1.1\r\n\r\n" * 9, b"\x10\xff\xff\xff\xff\xff"])
def test_bytes_that_are_not_mqtt_end_only_their_own_connection(link, app, caplog, monkeypatch, garbage):
    monkeypatch.setattr(embedded, "GREETING_DEADLINE_S", 0.1)
    with socket.create_connection(("127.0.0.1", link.port), timeout=60) as stranger:
        stranger.sendall(garbage)
        assert stranger.recv(1) == b""
    app.settle()
    assert not caplog.records


def test_a_huge_packet_ends_its_connection(app):
    app.listening.clear()
    app.client.publish(app.topic, bytes(200_000))
    assert app.listening.wait(60)  # connected anew
    app.settle()

"""Against a real Mosquitto."""

import json
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from biostation.core.config import Config
from biostation.core.errors import InputError
from biostation.core.validation import validated
from biostation.edge.mqtt import MqttLink, bulletin, connection
from biostation.edge.mqtt.connection import Route
from biostation.edge.sessions.messages import Scope
from tests.edge.mqtt.peers import REPOSITORY, credential, program, station_with_mosquitto
from tests.running_station import wait_for

TLS = {"host": "broker.example", "ca_file": "ca.crt"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with station_with_mosquitto(tmp_path_factory.mktemp("mosquitto")) as both:
        yield both


@pytest.fixture
def station(site):
    return site[0]


@pytest.fixture
def broker(site):
    with site[1] as mosquitto:
        mosquitto.start()
        yield mosquitto


def test_enrolment_and_the_teller_example_over_tls_with_client_certificates(station, broker, link, account, tmp_path):
    teller = account(Scope.ENROL, Scope.VERIFY)
    archive = station.reception.accounts.find("archive")
    with broker.application(teller) as app, broker.application(archive) as receiver:
        app.ask("enrol", reference="enrol", client="a/+#", id_checked=True, consent=True)
        assert app.ending("enrol")["outcome"] == "enrolled"
        decision = wait_for(lambda: receiver.decisions("enrol"))[0]
        assert decision["body"] == app.ending("enrol")["signed"]
        assert receiver.ask("acknowledge", ids=[decision["id"]])["acknowledged"] == 1
        assert not app.on("decisions")
        assert not receiver.on(f"replies/{teller.name}")
    (tmp_path / "teller.json").write_text(json.dumps(credential(station.reception, teller, link.port)))
    options = ["--allow-test", "--certificate", *broker.certificates.issue(teller.name)]
    command = [sys.executable, REPOSITORY / "examples/teller.py", tmp_path / "teller.json", "a/+#", *options]
    assert subprocess.run(command, capture_output=True, text=True, timeout=120).stdout.startswith("Accepted")


def test_a_retained_command_is_refused(station, broker, account):
    with broker.application(account()) as app:
        app.publish(app.command("configure", {"id": "kept"}, trait="gait", enabled=False), retain=True)
        with MqttLink(station.reception):
            assert "retained" in wait_for(lambda: app.replies("kept"))[0]["error"]["cause"]
    assert not station.reception.switched_off


def test_accounts_that_the_broker_lets_in_but_the_station_does_not_know_get_no_reply(station, broker, link, account):
    revoked = account()
    station.reception.accounts.revoke(revoked.name)
    operator = station.reception.accounts.add_operator("olga", "manager", "a long password")
    for stranger in (revoked, operator, SimpleNamespace(name="nobody", secret="")):
        with broker.application(stranger) as sender, broker.application(account()) as app:
            sender.publish(sender.command("configure", trait="gait", enabled=False))
            app.settle()
            assert not sender.on(f"replies/{stranger.name}")
    assert not station.reception.switched_off


def test_health_is_retained_and_goes_offline_by_will_or_by_farewell(station, broker, account):
    with MqttLink(station.reception) as link:
        wait_for(lambda: link.healthy)
        with broker.application(account()) as app:
            wait_for(lambda: app.on("health") and app.on("traits/gait/status"))
            link._connection._client.socket().shutdown(socket.SHUT_RDWR)
            wait_for(lambda: not all(health["online"] for health in app.on("health")))
            wait_for(lambda: app.on("health")[-1]["online"])
    with broker.application(account()) as app:
        assert not wait_for(lambda: app.on("health"))[0]["online"]


def test_a_broker_that_hangs_is_unhealthy_until_it_answers(station, broker, monkeypatch):
    monkeypatch.setattr(connection, "SILENT_AFTER_S", 0.7)
    monkeypatch.setattr(bulletin, "HEALTH_EVERY_S", 0.0)
    with MqttLink(station.reception) as link:
        wait_for(lambda: link.healthy)
        broker.send_signal(signal.SIGSTOP)
        wait_for(lambda: not link.healthy)
        wait_for(lambda: not link.connected)
        broker.send_signal(signal.SIGCONT)
        wait_for(lambda: link.healthy)


def test_a_username_and_a_password_file(station, broker, monkeypatch, tmp_path, caplog):
    broker.stop()
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", tmp_path / "users", "station", "right"], check=True)
    by_password = broker.configuration.partition("require_certificate")[0] + f"password_file {tmp_path}/users\n"
    monkeypatch.setattr(broker, "configuration", by_password)
    broker.start()
    home = station.reception.home
    login = {"certificate_file": None, "key_file": None, "username": "station", "password_file": tmp_path / "password"}
    config = home.config.model_copy(update={"mqtt": home.config.mqtt.model_copy(update=login)})
    monkeypatch.setattr(station.reception, "home", replace(home, config=config))
    (tmp_path / "password").write_text("wrong\n")
    with MqttLink(station.reception) as link:
        wait_for(lambda: "refused the station (Not authorized)" in caplog.text)
        (tmp_path / "password").write_text("right\n")
        wait_for(lambda: link.healthy)


@pytest.mark.parametrize(
    "settings",
    [
        {"host": "broker.example"},
        {"host": "192.0.2.1", "username": "station", "password_file": "password"},
        TLS,
        TLS | {"certificate_file": "station.crt"},
        TLS | {"username": "station"},
        {"host": "localhost", "port": 0},
        {"ca_file": "ca.crt"},
        {"port": 70_000},
    ],
)
def test_unsafe_or_incomplete_settings_are_refused(settings):
    with pytest.raises(InputError, match="mqtt"):
        validated(Config, {"mqtt": settings}, "station.toml")


@pytest.mark.parametrize(
    ("change", "named"), [({"ca_file": "gone.crt"}, "gone.crt: No such"), ({"key_file": "ca.key"}, "ca.key: ")]
)
def test_an_unusable_file_is_named(site, change, named):
    settings = {"ca_file": "ca.crt", "certificate_file": "station.crt", "key_file": "station.key"} | change
    with pytest.raises(InputError, match=named):
        Route.named(Config(mqtt=settings | {"host": "localhost"}).mqtt, site[1].folder)

"""What goes wrong with MQTT on unattended boxes, against a real Mosquitto."""

import signal
import subprocess
import sys

import pytest
from paho.mqtt.client import Client

from biostation.edge.mqtt import MqttLink, connection
from biostation.edge.mqtt.intake import Intake
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.messages import Scope
from biostation.edge.sessions.reception import Reception
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from tests.edge.mqtt.peers import Mosquitto, station_with_mosquitto
from tests.running_station import wait_for

DECIDE_AND_DIE = """
import math, os, signal, sys, threading
from pathlib import Path
from biostation.edge.mqtt import MqttLink
from biostation.edge.sessions.messages import Caller, Scope, TriggerRequest
from biostation.edge.sessions.reception import Reception
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.rig import Rig

home, decided = Home.open(Path(sys.argv[1])), threading.Event()
with Rig(["mr100"], math.inf) as rig, Reception(home, ModelStore(home.folder), rig) as reception, MqttLink(reception):
    caller = Caller(name="engineer", channel="python", scopes=frozenset(Scope))
    reception.subscribe(lambda record: record and decided.set())
    reception.trigger(TriggerRequest(reference="before the kill", trait="gait"), caller)
    reception.cancel("before the kill", caller)
    decided.wait()
    rig.close()
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with station_with_mosquitto(tmp_path_factory.mktemp("mosquitto")) as (station, broker):
        station.enrol("Ada")
        yield station, broker, station.reception.accounts.find("archive")


@pytest.fixture(autouse=True)
def quick_retries_and_no_broker_left(site, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_AFTER_S", 0.05)
    with site[1]:
        yield


def failing_once(monkeypatch, owner, method):
    original = getattr(owner, method)

    def fail(*_, **__):
        monkeypatch.setattr(owner, method, original)
        raise RuntimeError("planted")

    monkeypatch.setattr(owner, method, fail)


def test_row_18_a_callback_that_fails_after_an_outage_does_not_end_the_link(site, monkeypatch, caplog):
    station, broker, archive = site
    broker.start()
    with MqttLink(station.reception) as link:
        wait_for(lambda: link.healthy)
        broker.stop()
        wait_for(lambda: not link.healthy)
        failing_once(monkeypatch, Client, "subscribe")  # which on_connect calls
        failing_once(monkeypatch, Intake, "admit")
        broker.start()
        wait_for(lambda: link.healthy)
        with broker.application(archive) as app:
            app.publish(b"anything")
            app.settle()
    assert caplog.text.count("RuntimeError: planted") == 2


def test_row_19_nothing_queues_in_memory_while_the_broker_is_away(site, monkeypatch, caplog):
    station, broker, archive = site
    broker.start()
    with MqttLink(station.reception) as link:
        wait_for(lambda: link.healthy)
        broker.stop()
        wait_for(lambda: "cannot be reached" in caplog.text)
        with monkeypatch.context() as patch:
            given_to_paho = []
            patch.setattr(Client, "publish", lambda *message: given_to_paho.append(message))
            reference = station.verify("Ada").reference
        assert not given_to_paho
        broker.start()
        with broker.application(archive) as app:
            wait_for(lambda: link.healthy)
            app.ask("acknowledge", ids=[])
            assert wait_for(lambda: app.decisions(reference))


def test_row_19_a_decision_survives_an_outage_and_a_kill(tmp_path):
    home_folder = tmp_path / "home"
    home_folder.mkdir()
    with Mosquitto(tmp_path) as broker:
        (home_folder / "station.toml").write_text(broker.settings)
        home = Home.open(home_folder)
        with home.vault:
            archive = Accounts(home.vault).add_application("archive", [Scope.RECEIVE])
            killed = subprocess.run([sys.executable, "-c", DECIDE_AND_DIE, home_folder], timeout=120)
            assert killed.returncode == -signal.SIGKILL
            broker.start()
            with (
                broker.application(archive) as app,
                Reception(home, ModelStore(home_folder), SupervisedDesk({})) as reception,
                MqttLink(reception),
            ):
                decision = wait_for(lambda: app.decisions("before the kill"))[0]
                assert decision["id"] in [message.id for message in reception.outbox.oldest(10)]
                assert app.ask("acknowledge", ids=[decision["id"]])["acknowledged"] == 1
                assert not [message for message in reception.outbox.oldest(10) if message.kind == "decision"]


def test_row_25_the_station_serves_while_its_broker_is_late(site, caplog):
    station, broker, archive = site
    with MqttLink(station.reception) as link:
        wait_for(lambda: "cannot be reached" in caplog.text)
        assert station.verify("Ada").outcome == "accept"
        assert not link.connected
        broker.start()
        wait_for(lambda: link.healthy)
        with broker.application(archive) as app:
            app.settle()
    assert caplog.text.count("cannot be reached") == 1


def test_row_27_a_certificate_that_is_not_yet_valid_is_explained_and_tried_again(site, caplog):
    """To the station, a certificate from the future is the same as a clock in the past."""
    station, broker, _ = site
    broker.certificates.issue("broker", valid_in_days=365)
    broker.start()
    with MqttLink(station.reception) as link:
        wait_for(lambda: "certificate is not yet valid; this computer's clock says" in caplog.text)
        assert not link.connected
        broker.stop()
        broker.certificates.issue("broker")
        broker.start()
        wait_for(lambda: link.healthy)

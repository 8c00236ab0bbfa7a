import json
import logging
import threading
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.clock import wall_time
from biostation.edge.mqtt import MqttLink, intake, journal
from biostation.edge.mqtt.commands import Commands
from biostation.edge.mqtt.intake import Authentic
from biostation.edge.sessions.messages import Scope
from tests.edge.mqtt.peers import Application, full_disk, in_seconds
from tests.running_station import MANAGER, wait_for

ENROL = {"id_checked": True, "consent": True}


@pytest.fixture(scope="module", autouse=True)
def ada(station):
    assert station.enrol("Ada").outcome == "enrolled"


@pytest.fixture
def person_dawdles(station, monkeypatch):
    """Sessions last until they are cancelled."""
    monkeypatch.setattr(station.reception._person, "finished", lambda request: False)
    monkeypatch.setattr(station.reception._person, "begin", lambda request: None)


def test_odd_names_stay_text_and_out_of_topics_and_events(app):
    client, reference = "<script>a/+#", "ref/+#"
    assert app.ask("enrol", reference=reference, client=client, distinct=True, **ENROL)["session"]["client"] == client
    assert app.ending(reference)["outcome"] == "enrolled"
    assert app.ask("enrolment_status", client=client)["enrolment"]["traits"] == ["gait", "signature"]
    assert app.ask("result", reference=reference)["session"] == app.ending(reference)
    assert any(event["steps"] for event in app.on(f"events/{app.name}"))
    assert "script" not in json.dumps(app.on(f"events/{app.name}"))
    assert not [message.topic for message in app.heard if "script" in message.topic or "ref" in message.topic]


def test_the_requester_hears_of_a_referral_and_then_of_its_ruling(station, app, monkeypatch):
    monkeypatch.setattr(station.visitors, "current", station.visitors.choices[1])
    app.ask("verify", reference="impostor", client="Ada")
    assert app.ending("impostor")["outcome"] == "refer"
    station.reception.rule("impostor", MANAGER, approve=True)
    [ruled] = wait_for(lambda: app.endings("impostor")[1:])
    assert json.loads(ruled["ruling"]["payload"])["outcome"] == "approved"
    assert "decision" not in ruled


def test_a_trait_is_triggered_and_configured(app):
    app.ask("trigger", reference="trigger", trait="signature")
    assert app.ending("trigger")["outcome"] == "captured"
    assert not app.ask("configure", trait="gait", enabled=False)["status"]["enabled"]
    wait_for(lambda: [status["enabled"] for status in app.on("traits/gait/status")][-1:] == [False])
    assert app.ask("configure", trait="mr100", enabled=True)["status"]["enabled"]


def test_a_command_refused_as_busy_starts_nothing_when_it_is_replayed(app, person_dawdles):
    app.ask("verify", reference="first", client="Ada")
    second = app.command("verify", reference="second", client="Ada")
    assert app.exchange(second)["error"]["code"] == "busy"
    assert app.ask("cancel", reference="first")["session"]["reason"] == "cancelled"
    assert app.exchange(second)["error"]["code"] == "busy"
    assert app.code("result", reference="second") == "unknown_reference"


def test_a_recorded_configure_changes_nothing_even_after_a_restart(station, account):
    engineer = account()
    with MqttLink(station.reception) as link, Application(engineer, link.port) as app:
        wait_for(lambda: link.connected)
        recorded = app.command("configure", trait="gait", enabled=False)
        assert not app.exchange(recorded)["status"]["enabled"]
        app.ask("configure", trait="gait", enabled=True)
    with MqttLink(station.reception) as link, Application(engineer, link.port) as app:
        wait_for(lambda: link.connected)
        assert app.exchange(recorded)["status"]["enabled"]
    assert not station.reception.switched_off


def test_the_journal_forgets_only_commands_that_have_expired(station, app, monkeypatch):
    monkeypatch.setattr(journal, "KEPT", 1)
    recorded = app.command("configure", trait="gait", enabled=False)
    app.exchange(recorded)
    app.ask("configure", trait="gait", enabled=True)
    assert app.exchange(recorded)["status"]["enabled"]
    monkeypatch.setattr(journal, "wall_time", lambda: wall_time() + timedelta(hours=1))
    app.ask("configure", {"expires_at": in_seconds(3700)}, trait="gait", enabled=True)
    assert station.reception.home.vault.shelf("mqtt commands").count("") == 1


def test_an_id_belongs_to_one_command(station, app):
    app.ask("configure", {"id": "same"}, trait="gait", enabled=True)
    assert app.code("configure", {"id": "same"}, trait="gait", enabled=False) == "invalid_request"
    assert not station.reception.switched_off


@pytest.mark.parametrize(
    ("life_s", "heading", "code"),
    [
        (-1, {}, "expired"),
        (3600, {}, "invalid_request"),
        (60, {"expires_at": "2027-01-04T09:30:00"}, "invalid_request"),
        (60, {"expires_at": "9999-12-31T23:59:59-23:00"}, "invalid_request"),
        (60, {"version": 2}, "invalid_request"),
        (60, {"command": "erase"}, "invalid_request"),
    ],
)
def test_a_bad_heading_is_refused(station, app, life_s, heading, code):
    assert app.code("configure", {"expires_at": in_seconds(life_s)} | heading, trait="gait", enabled=False) == code
    assert not station.reception.switched_off


def test_refusals_have_stable_codes(app, connect):
    assert app.code("verify", reference="r", client="Nobody") == "unknown_client"
    assert app.code("verify", reference="r", client="Ada", activity="heist") == "invalid_request"
    assert app.code("enrol", reference="r", client="Ada", **ENROL) == "already_enrolled"
    assert app.code("enrol", reference="r", client="Bo", id_checked=True, consent=False) == "invalid_request"
    teller = connect(Scope.VERIFY)
    assert teller.code("enrol", reference="r", client="Bo", **ENROL) == "forbidden"
    assert teller.code("configure", trait="gait", enabled=False) == "forbidden"
    assert teller.code("acknowledge", ids=[]) == "forbidden"


def test_unauthenticated_commands_get_no_reply_and_one_log_line(station, app, caplog):
    genuine = app.command("configure", trait="gait", enabled=False)
    body = genuine.partition(b"\n")[2]
    for_another_station = app.sealed(body, app.topic.replace("/station/", "/other/"))
    for payload in [body, b"\xff\n\xff", genuine + b" ", for_another_station, app.sealed(body + b" " * 20_000)] * 20:
        app.publish(payload)
    app.settle()
    assert len(app.on(f"replies/{app.name}")) == 1
    assert not station.reception.switched_off
    assert len([record for record in caplog.records if record.levelno >= logging.WARNING]) == 2  # HMAC, and size


def test_a_flood_of_one_recorded_command_is_not_answered(app, monkeypatch):
    monkeypatch.setattr(intake, "COPIES_COUNTED_S", 3600)
    recorded = app.command("enrolment_status", {"id": "recorded"}, client="Ada")
    for _ in range(30):
        app.publish(recorded)
    app.settle()
    assert len(app.replies("recorded")) == intake.MOST_COPIES


def test_a_slow_command_holds_up_neither_the_network_nor_the_news(station, app, monkeypatch):
    begun, release = threading.Event(), threading.Event()
    monkeypatch.setattr(station.reception, "cancel", lambda *_: (begun.set(), release.wait(60)))
    app.publish(app.command("cancel", {"id": "slow"}, reference="any"))
    assert begun.wait(60)
    station.reception.configure("gait", MANAGER, enabled=False)
    wait_for(lambda: [status["enabled"] for status in app.on("traits/gait/status")][-1:] == [False])
    assert not app.replies("slow")
    release.set()
    assert app.ask("configure", trait="gait", enabled=True)["status"]["enabled"]


def test_on_a_full_disk_nothing_starts_but_a_session_can_be_cancelled(station, app, person_dawdles, monkeypatch):
    app.ask("verify", reference="full", client="Ada")
    with monkeypatch.context() as patch:
        full_disk(patch)
        assert app.code("configure", trait="gait", enabled=False) == "station_fault"
        assert app.code("acknowledge", ids=["any"]) == "station_fault"
        app.publish(app.command("cancel", reference="full"))
        wait_for(lambda: station.reception.state().session is None)
    assert app.ending("full")["reason"] == "cancelled"


def test_whatever_an_application_sends_gets_a_reply(station):
    commands = Commands(station.reception, print)
    values = st.recursive(st.none() | st.floats() | st.text(st.characters()), st.lists, max_leaves=4)
    requests = st.dictionaries(st.sampled_from(["reference", "client", "trait", "\ud800"]), values, max_size=2)
    usual = {"version": st.just(1), "id": st.just("x") | values, "expires_at": st.just(in_seconds(240)) | values}
    documents = st.fixed_dictionaries(usual | {"command": st.sampled_from(["verify", "result"]), "request": requests})

    @given(st.binary() | st.just(b"[" * 16_000) | documents.map(lambda document: json.dumps(document).encode()))
    def check(body):
        assert json.loads(commands.answer(Authentic(MANAGER, body, retained=False)).model_dump_json())["error"]

    check()

from types import SimpleNamespace

import pytest

from biostation.edge.mqtt import courier
from biostation.edge.mqtt.courier import WINDOW, Courier
from biostation.edge.sessions.outbox import Outbox
from biostation.edge.station.health import DeviceHealth
from tests.running_station import running_station, wait_for

add_health = Outbox.add_health


@pytest.fixture(scope="module")
def station():
    """Its devices add nothing to the outbox."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Outbox, "add_health", lambda *_: None)
        with running_station(["mr100"]) as running:
            yield running


@pytest.fixture
def backlog(station, app):
    """The ids of three windows of messages, oldest first."""
    with station.reception.home.vault.transaction():
        for _ in range(3 * WINDOW):
            add_health(station.reception.outbox, DeviceHealth(device="pen", driver="pen", trait="gait", state="ready"))
    return [message.id for message in station.reception.outbox.oldest(1000)]


def test_only_the_receivers_acknowledgement_empties_the_outbox(station, app, backlog):
    def heard():
        return list(dict.fromkeys(message["id"] for message in app.on("decisions")))

    for done in range(0, len(backlog), WINDOW):
        wait_for(lambda: len(heard()) >= done + WINDOW)  # noqa: B023
        app.settle()
        assert heard() == backlog[: done + WINDOW]
        assert len(station.reception.outbox) == len(backlog) - done
        assert app.ask("acknowledge", ids=backlog[: done + WINDOW])["acknowledged"] == WINDOW
    assert len(station.reception.outbox) == 0


def test_an_empty_acknowledgement_asks_for_the_window_again(app, backlog, monkeypatch):
    monkeypatch.setattr(courier, "FIRST_PAUSE_S", 3600)
    wait_for(lambda: len(app.on("decisions")) >= WINDOW)
    app.ask("acknowledge", ids=[])
    wait_for(lambda: len(app.on("decisions")) >= 2 * WINDOW)


def test_an_hour_without_a_receiver_is_no_storm(station, backlog, monkeypatch):
    clock, sent = SimpleNamespace(now_s=0), []
    monkeypatch.setattr(courier, "time", SimpleNamespace(monotonic=lambda: clock.now_s))
    window = station.reception.outbox.oldest(WINDOW)
    outbox = SimpleNamespace(oldest=lambda count: window)
    lonely = Courier(outbox, lambda message: sent.append((message.id, clock.now_s)) is None)
    for clock.now_s in range(3600):
        lonely.publish()
    assert [at_s for identity, at_s in sent if identity == backlog[0]] == [0, 5, 15, 35, 75, *range(155, 3600, 120)]

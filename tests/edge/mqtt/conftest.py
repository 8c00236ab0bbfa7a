import secrets
from contextlib import ExitStack

import pytest

from biostation.edge.mqtt import MqttLink, connection
from biostation.edge.sessions.messages import Scope
from tests.edge.mqtt.peers import Application, empty_outbox
from tests.running_station import running_station, wait_for


@pytest.fixture(scope="module")
def station():
    with running_station() as running:
        yield running


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_AFTER_S", 0.05)


@pytest.fixture
def link(station):
    empty_outbox(station.reception)
    with MqttLink(station.reception) as running:
        wait_for(lambda: running.healthy)
        yield running


@pytest.fixture
def account(station):
    return lambda *scopes: station.reception.accounts.add_application(secrets.token_hex(4), scopes or Scope)


@pytest.fixture
def connect(link, account):
    """Connects a new application to the embedded broker. Without scopes, it has them all."""
    with ExitStack() as connected:
        yield lambda *scopes, **more: connected.enter_context(Application(account(*scopes), link.port, **more))


@pytest.fixture
def app(connect):
    return connect()

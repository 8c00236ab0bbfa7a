import logging
import math
import re
import signal

import cv2
import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from threadpoolctl import threadpool_info

from biostation.core.errors import DeviceError, VaultError
from biostation.edge.modalities import TRAITS
from biostation.edge.sessions.outbox import Outbox
from biostation.edge.station.desk_lock import desk_held
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.demo.visitors import Visitors
from biostation.workflows.rig import Rig
from biostation.workflows.service import health, lifetime, running
from biostation.workflows.service.journal import LogFormatter
from biostation.workflows.service.warm_up import warm_up
from biostation.workflows.throwaway import throwaway_home
from tests.running_station import FREE_PORTS, MANAGER, RunningStation, wait_for
from tests.systemd.units import ROOT

CLIENT = "Wilhelmina Quist"


class Served:
    def __init__(self, service, station):
        self.service, self.station = service, station

    def get(self, path):
        return httpx.get(self.service.console.url + path, timeout=120, trust_env=False)

    def metrics(self):
        families = text_string_to_metric_families(self.get("/metrics").text)
        return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


@pytest.fixture(scope="module")
def served():
    rig, visitors = Rig(["neo-pen", "mr100"], math.inf), Visitors()
    with throwaway_home(FREE_PORTS) as home, running(home, rig, person=(person := rig.person(visitors))) as service:
        wait_for(lambda: all(device.state == "ready" for device in service.reception.devices()))
        yield Served(service, RunningStation(service.reception, rig, visitors, person))


def test_sessions_are_counted_and_nothing_names_the_client(served, caplog):
    caplog.set_level(logging.INFO, "biostation")
    served.station.enrol(CLIENT)
    served.station.verify(CLIENT)
    referred = served.station.verify(CLIENT, person=1)
    served.station.reception.rule(referred.reference, MANAGER, approve=False)

    def counted():
        return {key[1:]: n for key, n in served.metrics().items() if key[0] == "biostation_sessions_total"}

    wait_for(lambda: len(counted()) == 4)
    assert {key[:2]: n for key, n in counted().items()} == dict.fromkeys(
        [("enrol", "enrolled"), ("verify", "accept"), ("verify", "refer"), ("ruling", "declined")], 1
    )
    assert served.metrics()["biostation_outbox_depth",] >= 4
    assert caplog.text
    assert CLIENT not in caplog.text + served.get("/metrics").text + served.get("/health").text


def test_an_unplugged_device_degrades_the_station_until_it_returns(served, monkeypatch):
    monkeypatch.setattr(health, "clock_synchronised", lambda: True)
    served.station.rig.inject("mr100", "unplug")
    wait_for(lambda: served.get("/health").json()["problems"] == ["mr100 is faulty"])
    assert (served.get("/health").status_code, served.get("/health").json()["status"]) == (200, "degraded")
    assert served.metrics()["biostation_device_state", "mr100", "faulty"] == 1
    served.station.rig.restore("mr100")
    wait_for(lambda: served.get("/health").json()["status"] == "ok")
    assert served.metrics()["biostation_device_restarts_total", "mr100"] >= 1


def test_an_unsynchronised_clock_is_flagged(served, monkeypatch):
    monkeypatch.setattr(health, "clock_synchronised", lambda: False)
    assert "the clock is not synchronised" in served.get("/health").json()["problems"]
    assert served.metrics()["biostation_clock_synchronised",] == 0


def test_a_vault_that_cannot_be_read_takes_the_station_down(served, monkeypatch):
    def unreadable(_):
        raise VaultError("The disk fails", "Replace it.")

    monkeypatch.setattr(Outbox, "__len__", unreadable)
    assert served.get("/health").status_code == 503
    assert served.metrics()["biostation_serving",] == 0


@pytest.mark.parametrize("alive", [True, False])
def test_the_watchdog_is_fed_only_while_the_reception_is_alive(served, monkeypatch, alive):
    told = {}
    monkeypatch.setattr(lifetime, "notify", lambda **fields: told.update(fields))
    monkeypatch.setattr(served.service.reception, "alive", lambda: alive)
    served.service.serve_forever(lambda: signal.raise_signal(signal.SIGTERM))
    assert ("WATCHDOG" in told) is alive


def test_no_library_runs_a_pool_of_threads(served):
    assert {cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info())} == {1}


def test_the_manual_lists_every_metric(served):
    offered = set(re.findall(r"^# TYPE (biostation_\w+)(?<!_created) ", served.get("/metrics").text, re.MULTILINE))
    assert offered == set(re.findall(r"`(biostation_\w+)`", (ROOT / "docs/service.md").read_text()))


def test_a_station_whose_home_is_taken_does_not_start_its_desk(monkeypatch):
    monkeypatch.setattr(SupervisedDesk, "__enter__", lambda _: pytest.fail("the desk was started"))
    with (
        throwaway_home(FREE_PORTS) as home,
        desk_held(home.folder, "an enrolment"),
        pytest.raises(DeviceError, match="taken by an enrolment"),
        running(home, SupervisedDesk({})),
    ):
        pass


def test_every_kept_model_is_rehearsed_and_a_damaged_one_is_logged(monkeypatch, caplog):
    compared = []
    for kind in TRAITS["gait"].matchers:
        monkeypatch.setattr(kind, "compare", lambda matcher, *_: compared.append(matcher.name))
    with throwaway_home(FREE_PORTS) as home:
        usual, other = (kind.shipped() for kind in TRAITS["gait"].matchers)
        for matcher in (usual, other):
            ModelStore(home.folder).keep(matcher)
        (home.folder / "models" / usual.model_id / "background.npz").write_bytes(b"")
        warm_up(home.folder, ModelStore(home.folder), ["gait"])
    assert compared == [usual.name, other.name]
    assert "A model of gait cannot be used" in caplog.text


def test_the_journal_gets_a_priority_on_each_line_and_no_exceptions_text():
    with pytest.raises(KeyError) as caught:
        {}[CLIENT]
    record = logging.makeLogRecord({"levelno": logging.ERROR, "msg": "one\ntwo", "exc_info": (KeyError, caught.value)})
    lines = LogFormatter(journal=True).format(record).splitlines()
    assert lines[:3] == ["<3>one", "<3>two", "<3>  KeyError, raised through:"]
    assert lines[3].startswith(f"<3>    {__file__}:")
    assert CLIENT not in "".join(lines)

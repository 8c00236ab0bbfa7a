"""Faults that are planted below the drivers."""

import pytest

from benchmarks.doctor import GROUPS, HEALTHY_STATION, PLANTED, SENSORS, faulty_station
from biostation.workflows.doctor import examine
from biostation.workflows.throwaway import throwaway_home

ROOMY_DISK = "[checks]\nleast_free_gb = 0.1\n"


def examined(config):
    with throwaway_home(config + ROOMY_DISK) as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIOSTATION_KEY_FILE", str(home.vault.key_file))
        return examine(home.folder)


def test_a_healthy_station_raises_nothing():
    diagnosis = examined(HEALTHY_STATION)
    assert not diagnosis.raised
    assert [(each.health.state, each.origin) for each in diagnosis.devices] == [("ready", "simulated")] * len(SENSORS)
    assert {"microphone", "mr100"} <= {each.subject for each in diagnosis.findings if each.check == "clock drift"}


@pytest.mark.parametrize("names", GROUPS)
def test_each_planted_fault_is_named_by_its_cause_alone(names):
    """Two are left to the benchmark: a loaded computer excuses jitter, and shows a frozen picture as silence."""
    planted = {name: PLANTED[name] for name in names if name not in ("bursty", "frozen-picture")}
    raised = examined(faulty_station(planted)).raised
    assert sorted((each.subject, each.check) for each in raised) == sorted((n, p.check) for n, p in planted.items())
    assert all(planted[each.subject].words in each.cause and each.remedy.endswith(".") for each in raised)

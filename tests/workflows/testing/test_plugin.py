"""Each runs pytest in a fresh project, which finds the plugin as it is installed."""

import subprocess
import sys
from xml.etree import ElementTree

from biostation.simulators.recordings import Recording
from tests.test_docs import blocks

SNAPSHOT = """
import pytest

from biostation import InputError
from biostation.edge.modalities import TRAITS
from biostation.workflows.demo.cast import SyntheticPerson

SEEN = {trait: SyntheticPerson(0).sample(trait, 99) for trait in ("signature", "gait")}
dots = []


@pytest.fixture(scope="session")
def vault_snapshot(make_rig):
    with make_rig() as rig:
        for person, client in enumerate(["ada", "bo"], 1):
            rig.present(person)
            rig.station.enrol(client, id_checked=True, consent=True)
        assert rig.station.verify("ada", SEEN).accepted
        rig.present(3)
        for _ in range(3):
            rig.station.verify("bo")
    return rig.home


@pytest.mark.devices("signature", "gait", "gaze")
@pytest.mark.parametrize("again", range(2))
def test_each_starts_from_the_snapshot(rig, station, again):
    assert station.verify("bo").reason == "locked_out"
    assert station.verify("ada").accepted
    assert not station.verify("ada", SEEN).accepted
    station.unlock("bo")
    station.erase("ada")
    dots.append([rig.desk.challenge(TRAITS["gaze"]) for _ in range(2)])


def test_the_dot_is_seeded():
    assert dots[0] == dots[1] and dots[0][0] != dots[0][1]


def test_the_broker_and_the_clock(station_clock, broker):
    station_clock.stop()
    station_clock.set("2031-05-06 00:00Z")
    station_clock.advance(days=1)
    session = broker.verify("ada")
    assert session["outcome"] == "accept" and "2031-05-07T00:00:00" in session["signed"]["payload"]


def test_a_hang_has_no_duration(gait_device):
    with pytest.raises(InputError, match="no duration"):
        gait_device.inject("hang", for_s=1)


def test_that_fails(gait_device):
    gait_device.inject("drop", 0.5)
    gait_device.capture()
"""

BENCH_SETUP = """
from pathlib import Path

import pytest

from biostation.simulators import SIMULATORS

hip = SIMULATORS["mr100"]().__enter__()
Path("bench/station.toml").write_text(
    f'[devices.hip]\\ndriver = "mr100"\\nport = "{hip.settings["port"]}"\\n'
    '[devices.finger]\\ndriver = "r503"\\nport = "none"'
)


@pytest.fixture(scope="session")
def usb_power():
    yield lambda device, on: hip.restore() if on else hip.inject("unplug")
    hip.unplug()
"""
BENCH = """
import pytest


def test_power(gait_device):
    with gait_device.unplugged():
        assert (gait_device.name, gait_device.health.fault) == ("hip", "absent")


def test_noise(gait_device):
    gait_device.inject("noise")


def test_not_configured(voice_device):
    pass


def test_not_there(fingerprint_device):
    pass
"""


def outcomes(project, tests, *options):
    """Each test's verdict and message."""
    (project / "test_it.py").write_text(tests)
    command = [sys.executable, "-m", "pytest", "--junitxml=junit.xml", f"--basetemp={project / 'tmp'}", *options]
    run = subprocess.run(command, cwd=project, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    found = {}
    for case in ElementTree.parse(project / "junit.xml").iter("testcase"):
        verdict = next((part for part in case if part.tag != "properties"), None)
        found[case.get("name")] = "passed" if verdict is None else f"{verdict.tag}: {verdict.get('message')}"
    return found


def test_the_guide_s_test_passes(tmp_path):
    guide = blocks("docs/rigs.md", "python")[0]
    assert len(guide.splitlines()) <= 15
    assert list(outcomes(tmp_path, guide).values()) == ["passed"]
    assert not (tmp_path / "rig-failures").exists() and not list(tmp_path.rglob("*.mcap"))


def test_other_projects_load_nothing_for_it(tmp_path):
    test = "import sys\ndef test_it():\n    assert sum(name.startswith('biostation') for name in sys.modules) == 4\n"
    assert outcomes(tmp_path, test + "    assert 'pydantic' not in sys.modules") == {"test_it": "passed"}


def test_snapshots_broker_clock_and_a_failure_s_recording(tmp_path):
    found = outcomes(tmp_path, SNAPSHOT)
    assert "were lost" in found.pop("test_that_fails")
    assert list(found.values()) == ["passed"] * 5
    (kept,) = (tmp_path / "rig-failures").iterdir()
    recording = Recording(kept)
    assert recording.encrypted and recording.tally("mr100").lost and str(kept) in (tmp_path / "junit.xml").read_text()


def test_mistakes_in_a_marker_or_the_data_are_named_before_the_test(tmp_path):
    tests = "import pytest\n@pytest.mark.devices(['gait'])\ndef test_list(rig): pass\ndef test_data(rig): pass"
    found = outcomes(tmp_path, tests, "--rig-data=nowhere")
    assert "List them singly" in found["test_list"] and "nowhere: No such file" in found["test_data"]


def test_on_the_bench_nothing_falls_back_to_a_simulator(tmp_path):
    (tmp_path / "bench").mkdir()
    (tmp_path / "conftest.py").write_text(BENCH_SETUP)
    found = outcomes(tmp_path, BENCH, "--rig-bench=bench")
    assert found["test_power"] == "passed"
    assert found["test_noise"] == "skipped: hip needs a simulator for this noise"
    assert found["test_not_configured"].startswith("error") and "'voice'" in found["test_not_configured"]
    assert found["test_not_there"].startswith("error") and "finger is faulty" in found["test_not_there"]
    found = outcomes(tmp_path, BENCH, "--rig-bench=bench", "--rig-missing=skip", "-k", "not_")
    assert [verdict.split(":")[0] for verdict in found.values()] == ["skipped"] * 2
    assert not (tmp_path / "bench" / "vault").exists()

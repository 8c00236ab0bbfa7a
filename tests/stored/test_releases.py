"""What any release stored opens whole in this one. The keys in these folders guard only synthetic people."""

import shutil
from pathlib import Path

import pytest

import biostation
from biostation.calibration.site.pool import read_pool
from biostation.drivers.corrections import CalibrationStore, Sensor
from biostation.edge.modalities import TRAITS
from tests.people import visit_of

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/vault.key"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    for key in folder.rglob("*.key"):
        key.chmod(0o600)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    return folder


def test_there_is_one_for_this_release():
    assert biostation.__version__ in [folder.name for folder in RELEASES]


def test_the_vault_and_the_configuration_serve_every_trait(stored):
    with biostation.Station(stored / "home") as station:
        assert [client.name for client in station.clients()] == ["bo", "Åsa"]
        assert station.verify_audit() > len(station.client("Åsa").history) > 1
        assert station.verify("Åsa", visit_of(1)).reason == "replay"
        assert not station.verify("Åsa", visit_of(3, traits=TRAITS.names()))
        decision = station.verify("Åsa", visit_of(1, 2, TRAITS.names()))
    assert (decision.outcome, decision.activity, decision.target_fmr) == ("accept", "loan", 1e-4)
    assert {each.trait for each in decision.traits if each.status == "scored"} == set(TRAITS.names())


def test_the_sensor_calibration_is_in_use(stored):
    calibration = CalibrationStore(stored / "home").current(Sensor("mr100", "simulated-hip"), "imu")
    assert (calibration.version, calibration.passed) == (1, True)


def test_the_recording_gives_its_samples(stored, cli):
    assert cli("recordings", "export", stored / "visit.mcap", stored / "export").status == 0
    walk, signature = (next((stored / "export").glob(f"{device}*/*.csv"), None) for device in ("hip", "pen"))
    with biostation.Station(stored / "home") as station:
        assert all(each.score > -0.3 for each in station.verify("bo", {"gait": walk, "signature": signature}).traits)


def test_the_backup_restores_without_the_erased_client(stored, cli):
    place = ("--home", stored / "new" / "home")
    key = ("--recovery-key", stored / "recovery.key")
    assert cli("restore", stored / "backups", *key, "--no-later-removals", *place).status == 0
    assert [client["name"] for client in cli("clients", "list", "--json", *place).json] == ["bo"]


def test_the_threshold_file_is_read(stored):
    pool, key_id = read_pool(stored / "pool.json")
    assert [(each.station, each.key_id) for each in pool.contributions] == [("fixture", key_id)]

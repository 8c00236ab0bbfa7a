from datetime import timedelta

import pytest

from biostation.core.clock import wall_time, wall_time_from
from biostation.edge.verifier.home import Home
from tests.edge.vault.vault_helpers import enrol, template


@pytest.fixture
def home(cli, tmp_path):
    with Home.open(folder := tmp_path / "home").vault as vault:
        for name in ("ann", "bo"):
            enrol(vault, name, template(), template("gait"))
        vault.adapt("ann", template(seed=1), "strong acceptance")
    return folder


def test_consent_is_given_shown_exported_and_withdrawn(cli, home, tmp_path):
    assert cli("clients", "consent", "ann", "--purpose", "calibration", "--json").json["purposes"] == ["calibration"]
    assert "calibration, continuous" in cli("clients", "consent", "ann", "--purpose", "marketing").err
    assert cli("clients", "withdraw", "ann", "--trait", "gait").status == 2  # nobody to ask
    assert cli("clients", "withdraw", "ann", "--yes").status == 2
    assert cli("clients", "withdraw", "ann", "--trait", "gait", "--yes", "--json").json["traits"] == ["voice"]
    assert "Withdrawal of gait" in cli("clients", "show", "ann").out
    exported = cli("clients", "export", "ann", "--to", tmp_path / "out", "--json").json
    assert (exported["files"], exported["record"]["purposes"]) == (["m1-adapted.npz", "m1.npz"], ["calibration"])
    assert cli("clients", "revert", "ann", "--json").json["dropped"] == 1


def test_expiry_counts_and_asks_before_it_destroys(cli, home):
    (home / "station.toml").write_text("[retention]\nclients_days = 30\n")
    assert cli("clients", "expire").out == "Destroyed: nothing.\n"
    later = wall_time() + timedelta(days=31)
    with wall_time_from(lambda: later):
        assert cli("clients", "expire", "--dry-run").out == "Due: clients (2).\n"
        assert cli("clients", "expire").status == 2
        assert cli("clients", "expire", "--yes", "--json").json["clients"] == 2
    assert cli("clients", "list", "--json").json == []


def test_a_station_is_backed_up_rotated_and_restored(cli, home, tmp_path):
    (key := tmp_path / "recovery.txt").write_text(cli("keys", "recovery").out)
    assert cli("keys", "recovery").status == 2
    assert cli("backup", "--to", tmp_path / "backups").status == 0
    assert cli("keys", "rotate", "--yes", "--json").json["clients"] == 2
    assert cli("keys", "show", "--json").json["generation"] == 2
    cli("clients", "erase", "ann", "--yes")
    restore = "restore", tmp_path / "backups", "--recovery-key", key, "--home", tmp_path / "new"
    assert "--no-later-removals" in cli(*restore).err
    assert cli(*restore, "--no-later-removals", "--json").json["removals_applied"] == 1
    assert [each["name"] for each in cli("clients", "list", "--home", tmp_path / "new", "--json").json] == ["bo"]


@pytest.mark.parametrize("command", ["backup", "keys rotate --yes", "keys recovery", "clients expire"])
def test_a_mistyped_home_is_not_made(cli, tmp_path, command):
    assert "no vault" in cli(*command.split()).err
    assert not (tmp_path / "home").exists()

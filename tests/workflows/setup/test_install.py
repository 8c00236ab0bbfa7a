import os
import shutil
import stat
import subprocess

import pytest

from biostation.edge.sessions.accounts import Accounts
from biostation.edge.vault.recovery import has_recovery_key
from biostation.edge.verifier import home as homes
from biostation.edge.verifier.home import Home, config_of
from biostation.workflows.setup import system
from biostation.workflows.setup.changes import Changes
from biostation.workflows.setup.layout import THIS_COMPUTER, Layout
from tests.workflows.service.processes import BIOSTATION

HOME, UNIT = "var/lib/biostation", "etc/systemd/system/biostation.service"
as_root = pytest.mark.skipif(os.geteuid() or not shutil.which("systemd-sysusers"), reason="it takes root and systemd")


def test_it_makes_a_live_station_and_shows_its_secrets_once(setup, computer, home, files_in):
    computer.camera("video0", "1-1", "A81F36C0")
    made = setup("--name", "desk-1").json
    assert (made["name"], made["devices"]) == ("desk-1", {"colour-camera": "colour-camera"})
    with Home.open(home).vault as vault:
        assert vault.live and has_recovery_key(vault)
        assert Accounts(vault).authenticate("manager", made["password"], "operator")
    before = files_in(home)
    assert not any(made[key].encode() in kept for key in ("password", "recovery_key") for kept in before.values())
    again = setup().json
    assert (again["steps"], again["password"], again["recovery_key"]) == ([], None, None)
    assert files_in(home) == before


def test_a_file_answers_everything_and_the_installers_comments_survive(setup, computer, home, answers, tmp_path):
    computer.sound_card("Desk Mic")
    computer.sound_card("Webcam")
    home.mkdir()
    (home / "station.toml").write_text("# By the window\n[http]\nport = 8081  # 8080 is taken\n")
    (tmp_path / "password").write_text("correct horse\r\n")
    file = answers(
        'name = "desk-1"\n[http]\nlanguage = "de"\n[setup]\noperator = "anna"\npassword_file = "password"\n'
        '[devices.voice]\ndriver = "microphone"\n[devices.spare]\ndriver = "microphone"\nat = "hw:1,0"\n'
    )
    assert setup("--from", file).json["password"] is None
    config, text = config_of(home), (home / "station.toml").read_text()
    assert (config.name, config.http.port, config.http.language) == ("desk-1", 8081, "de")
    assert config.devices["voice"].device == "Desk Mic:"
    assert "# By the window" in text and "# 8080 is taken" in text
    with Home.open(home).vault as vault:
        assert Accounts(vault).authenticate("anna", "correct horse", "operator")
    assert setup("--from", file).json["steps"] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name = ", "not valid TOML"),
        ('name = "a b"', "name"),
        ("setup = 3", "[setup]"),
        ('[setup]\noperater = "anna"', "operater: unknown key"),
        ('[setup]\npassword_file = "none"', "No such file"),
        ('[setup]\ncertificate_file = "answers.toml"', "broker"),
        ('[devices.a]\ndriver = "webcam"', "no driver called"),
        ('[devices.a]\ndriver = "r503"\nat = 3', "no place"),
        ('[devices.a]\ndriver = "r503"\nport = "x"\nboud = 1', "boud"),
        ('[devices."a b"]\ndriver = "r503"\nport = "x"', "cannot be a name"),
        ('[devices.a]\ndriver = "r503"\nport = "x"\n[devices.b]\ndriver = "mr100"\nport = "x"', "same device"),
        ('[devices.a]\ndriver = "neo-pen"\nat = "C0"', "address"),
        ('[devices.a]\ndriver = "microphone"', "No microphone"),
        ('[devices.a]\ndriver = "r503"\nsimulator = {}', "simulated device"),
        ('[backups]\nfolder = "/mnt/a\\nUser=root"', "systemd unit"),
    ],
)
def test_bad_answers_change_nothing(setup, root, answers, text, cause):
    run = setup("--from", answers(text), "--root", root)
    assert (run.status, root.exists()) == (2, False)
    assert cause in run.json["cause"]


def test_a_home_never_changes_between_live_and_test(setup, tmp_path):
    assert setup("--simulated").json["live"] is False
    assert "never become live" in setup().json["cause"]
    setup("--home", tmp_path / "live")
    assert "is a live station" in setup("--simulated", "--home", tmp_path / "live").json["cause"]


def test_a_dry_run_lists_the_steps_of_the_real_one_and_takes_none(setup, root):
    planned = setup("--root", root, "--dry-run").json["steps"]
    assert not root.exists()
    assert planned == [step for step in setup("--root", root).json["steps"] if not step.startswith("give")]


def test_undo_keeps_the_vault_and_setup_brings_the_station_back(setup, cli, root, files_in):
    setup("--root", root)
    installed = files_in(root)
    assert {UNIT, "etc/udev/rules.d/70-biostation.rules", "etc/biostation/vault.key"} <= installed.keys()
    assert stat.S_IMODE((root / UNIT).stat().st_mode) == 0o644
    assert str(root).encode() not in installed[UNIT] + installed[f"{HOME}/station.toml"]
    assert setup("undo", "--root", root).status == 2
    assert setup("undo", "--root", root, "--yes").status == 0
    assert not list(root.glob("etc/*/**/*biostation*"))
    assert cli("accounts", "list", "--home", root / HOME, "--json").json[0]["name"] == "manager"
    setup("--root", root)
    assert files_in(root) == installed


def test_a_restored_home_becomes_a_station_on_another_computer(setup, cli, root, tmp_path):
    first, other, backups = setup("--root", root).json, tmp_path / "other", tmp_path / "backups"
    (key := tmp_path / "recovery").write_text(first["recovery_key"])
    backups.mkdir()
    assert cli("backup", "--to", backups, "--home", root / HOME).status == 0
    assert cli("restore", backups, "--recovery-key", key, "--no-later-removals", "--home", other / HOME).status == 0
    second = setup("--root", other).json
    assert (second["name"], second["password"], second["recovery_key"]) == (first["name"], None, None)
    assert second["key_file"] == str(other / "etc/biostation/vault.key")


def test_a_run_that_was_cut_short_is_finished_by_the_next(setup, root, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(system, "start", lambda layout, changes: changes.run("false"))
        assert setup("--root", root).status == 3
    assert setup("--root", root).json["recovery_key"]


def test_a_folder_with_other_files_is_not_given_to_the_service(setup, root):
    (root / "srv").mkdir(parents=True)
    (root / "srv/ledger").write_text("not ours")
    assert "other files" in setup("--root", root, "--home", root / "srv").json["cause"]


def test_the_settings_cannot_make_root_give_away_a_folder_of_the_system(setup, root, answers):
    left = setup("--root", root, "--from", answers('[backups]\nfolder = "/mnt/../etc/cron.d"')).json["left_to_do"]
    assert any("For the backups" in line for line in left)
    assert not (root / "etc/cron.d").exists()


def test_a_running_systemd_is_told(monkeypatch, tmp_path):
    monkeypatch.setattr(system, "SYSTEMD_RUNS", tmp_path)
    monkeypatch.setattr(system, "UDEV_RUNS", tmp_path)
    system.start(Layout(tmp_path, THIS_COMPUTER), planned := Changes(dry_run=True))
    assert [step.split()[2] for step in planned.steps] == ["daemon-reload", "control", "trigger", "restart"]


def test_an_installed_station_is_the_default_home(monkeypatch, tmp_path):
    monkeypatch.setattr(homes, "SYSTEM_HOME", tmp_path)
    assert homes.home_folder(None) != tmp_path
    monkeypatch.delenv("XDG_DATA_HOME")
    assert homes.home_folder(None) == tmp_path


@as_root
def test_the_service_owns_its_home_and_backups_also_after_roots_commands(setup, root, answers, tmp_path):
    (root / "mnt").mkdir(parents=True)
    setup("--root", root, "--from", answers('[backups]\nfolder = "/mnt/backups"'))
    owner = (root / HOME).stat().st_uid
    assert f"biostation:x:{owner}:" in (root / "etc/passwd").read_text()
    assert (root / "mnt/backups").stat().st_uid == owner != (root / "etc/biostation/vault.key").stat().st_uid
    assert "ReadWritePaths=-/mnt/backups " in (root / UNIT).read_text()
    (outside := tmp_path / "outside").write_text("root's own")
    (root / HOME / "soft").symlink_to(outside)
    (root / HOME / "hard").hardlink_to(outside)
    (root / HOME / "note").write_text("left by root")
    subprocess.run([*BIOSTATION, "accounts", "list", "--home", root / HOME], check=True, capture_output=True)
    assert [path.name for path in (root / HOME).rglob("*") if path.lstat().st_uid != owner] == ["hard"]
    assert outside.stat().st_uid == 0


def test_backups_are_left_to_do_until_they_have_a_folder(setup, answers, tmp_path):
    assert any("[backups]" in line for line in setup().json["left_to_do"])
    named = setup("--from", answers(f'[backups]\nfolder = "{tmp_path / "backups"}"'))
    assert not any("[backups]" in line for line in named.json["left_to_do"])


def test_a_name_is_refused_in_plain_words(setup, answers):
    assert "name: a name has up to 64 letters" in setup("--from", answers('name = "Harbour Street"')).err

import os
import shutil
import threading
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from biostation.core.clock import wall_time, wall_time_from
from biostation.core.config import Config
from biostation.core.errors import InputError, VaultError
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.signing import Signer
from biostation.edge.vault import EnrolMode, Purpose, Vault
from biostation.edge.vault.recovery import RecoveryKey, make_recovery_key
from biostation.edge.vault.rotation import rotate_key
from biostation.edge.verifier.home import Home
from biostation.workflows.backups.making import forget_folder, make_backup
from biostation.workflows.backups.restoring import restore
from biostation.workflows.housekeeping import backup_problems, run_due_jobs
from tests.edge.vault.vault_helpers import enrol, found_in, sql, template

NAMES = ["Annabel", "Bernard", "Cecilia", "Dorothy"]


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "home"
    with Vault.create(folder / "vault", live=False, key_file=tmp_path / "old.key") as vault:
        (folder / "station.toml").write_text('name = "harbour"\n')
        (folder / "models").mkdir()
        (folder / "models" / "model").write_bytes(b"weights")
        (folder / "visit.mcap").write_bytes(b"raw samples")
        (folder / "servers" / "mongod").mkdir(parents=True)
        (folder / "servers" / "mongod" / "collection.wt").write_bytes(b"torn")
        for name in NAMES:
            enrol(vault, name, template(), template("gait"))
        yield Home(folder, Config(backups={"folder": tmp_path / "backups", "keep": 2}), vault)


@pytest.fixture
def key(home):
    return RecoveryKey.parse(make_recovery_key(home.vault))


@pytest.fixture
def restored(tmp_path, key):
    """Restores on a machine that has nothing of the old one."""
    opened = []

    def run(source, name="new", confirm=print, key=key, **options):
        restore(source, key, tmp_path / name, confirm=confirm, key_file=tmp_path / f"{name}.key", **options)
        opened.append(Home.open(tmp_path / name))
        return opened[-1]

    yield run
    for each in opened:
        each.vault.close()


def names(home):
    return [client.name for client in home.vault.clients()]


@pytest.mark.parametrize("store", ["sqlite", "mongo"])
def test_an_old_backup_revives_nothing(store, request, tmp_path):
    url = request.getfixturevalue("mongo_url") if store == "mongo" else None
    with Vault.create(tmp_path / "old" / "vault", live=True, url=url) as vault:
        key = RecoveryKey.parse(make_recovery_key(vault))
        for name in NAMES:
            enrol(vault, name, template(), template("gait"))
        vault.give_consent("Cecilia", [Purpose.CALIBRATION], "olga")
        vault.add_record("Cecilia", Purpose.CALIBRATION, {"score": 1})
        Accounts(vault).add_application("teller", [])
        vault.shelf("stations").put("quay", {"name": "quay", "revoked_at": None})
        backup = make_backup(Home(tmp_path / "old", Config(), vault), tmp_path / "backups").file
        vault.erase("Annabel")
        vault.withdraw("Bernard", "olga", traits=["gait"])
        vault.withdraw("Cecilia", "olga", purposes=[Purpose.CALIBRATION])
        enrol(vault, "Dorothy", mode=EnrolMode.REPLACE)
        vault.shelf("stations").put("quay", {"name": "quay", "revoked_at": "today"})
        Accounts(vault).revoke("teller")
        rotate_key(vault).key_file.unlink()
        signer = Signer(vault).key_id
    new_url = url and url.replace("/test_", "/restored_")
    assert restore(backup, key, tmp_path / "new", confirm=print, url=new_url).removals_applied == 4
    with Home.open(tmp_path / "new").vault as vault:
        traits = {client.name: client.traits for client in vault.clients()}
        assert traits == {"Bernard": ["voice"], "Cecilia": ["gait", "voice"], "Dorothy": []}
        assert (vault.has_consent("Cecilia", Purpose.CALIBRATION), list(vault.records(Purpose.CALIBRATION))) == (
            False,
            [],
        )
        assert (Accounts(vault).find("teller"), Signer(vault).key_id, vault.live) == (None, signer, True)
        assert (len(vault.templates("Cecilia")), vault.store.exclusive) == (2, not url)
        assert vault.shelf("stations").get("quay")["revoked_at"] == "today"
        vault.verify_audit()


def test_a_backup_is_unreadable_and_holds_the_home_without_recordings(home, restored):
    backup = make_backup(home).file
    assert not found_in(backup.parent, [b"harbour", b"weights", b"SQLite", b"manifest"])
    new = restored(backup.parent)
    assert (new.config.name, (new.folder / "models" / "model").read_bytes()) == ("harbour", b"weights")
    assert (names(new), sorted(path.name for path in new.folder.iterdir())) == (
        NAMES,
        ["models", "station.toml", "vault"],
    )


def test_backups_made_while_clients_enrol_are_whole(home, restored):
    stop = threading.Event()

    def enrol_more():
        with Vault.open(home.vault.folder, key_file=home.vault.key_file) as vault:
            while not stop.wait(0.005):
                enrol(vault, f"client {vault.gallery_version()}", template(size=5000))

    (writer := threading.Thread(target=enrol_more)).start()
    try:
        backups = [make_backup(home).file for _ in range(4)]
    finally:
        stop.set()
        writer.join()
    vault = restored(backups[-1]).vault
    assert all(entry.templates for entry in vault.gallery())
    assert vault.verify_audit() > len(NAMES)


def test_an_erasure_after_a_restore_holds_for_the_first_station_s_backup(home, restored):
    backup = make_backup(home).file
    home.vault.erase("Annabel")
    restored(backup, "second").vault.erase("Bernard")
    home.vault.erase("Cecilia")
    assert names(restored(backup, "third")) == ["Dorothy"]


def test_a_copy_taken_away_learns_from_a_newer_list(home, restored, tmp_path):
    shutil.copytree(make_backup(home).file.parent, tmp_path / "safe")
    home.vault.erase("Annabel")
    assert names(restored(tmp_path / "safe", list_folders=[tmp_path / "backups"])) == NAMES[1:]


def test_an_earlier_recovery_key_still_gets_its_list(home, restored):
    backup = make_backup(home).file
    newer = RecoveryKey.parse(make_recovery_key(home.vault))
    home.vault.erase("Annabel")
    with pytest.raises(InputError, match="another recovery key"):
        restored(backup, key=newer)
    assert names(restored(backup)) == NAMES[1:]


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda backup, listed, older: listed.unlink(), "is missing"),
        (lambda backup, listed, older: listed.write_bytes(older), "older than the backup"),
        (lambda backup, listed, older: flip(listed, -1), "damaged"),
        (lambda backup, listed, older: flip(backup, -1), "damaged"),
        (lambda backup, listed, older: flip(backup, 0), "not a biostation backup"),
        (lambda backup, listed, older: backup.write_bytes(backup.read_bytes()[: -(1 << 19)]), "cut short"),
        (lambda backup, listed, older: backup.write_bytes(older), "not a biostation backup"),
    ],
)
def test_on_any_doubt_nothing_is_restored(home, restored, tmp_path, spoil, message):
    (home.folder / "models" / "large").write_bytes(bytes(2 << 20))
    [listed] = make_backup(home).file.parent.glob("*.removals")
    older = listed.read_bytes()
    home.vault.erase("Annabel")
    spoil(backup := make_backup(home).file, listed, older)
    with pytest.raises(InputError, match=message):
        restored(backup)
    assert (list((tmp_path / "new").iterdir()), (tmp_path / "new.key").exists()) == ([], False)


def test_a_vault_that_could_not_be_restored_pushes_no_backup_out(home, key):
    good = [make_backup(home).file for _ in range(2)]
    sql(home.vault.folder, "DELETE FROM audit WHERE id = 2")
    with pytest.raises(VaultError, match="was altered"):
        make_backup(home)
    assert sorted(good[0].parent.glob("*.backup")) == good


def test_a_home_in_use_is_never_overwritten(home, key):
    with pytest.raises(InputError, match="is not empty"):
        restore(make_backup(home).file, key, home.folder, confirm=print)
    assert names(home) == NAMES


def test_an_erasure_stands_while_the_backups_are_away_and_reaches_them_later(home, restored, tmp_path, caplog):
    folder = make_backup(home, tmp_path / "stick").file.parent
    folder.rename(tmp_path / "pocket")
    folder.mkdir()
    home.vault.erase("Annabel")
    assert "cannot be kept up to date" in caplog.text
    with pytest.raises(VaultError, match="--forget"):
        run_due_jobs(home)
    assert ["stick" in problem.cause for problem in backup_problems(home)] == [True]
    (tmp_path / "pocket").replace(folder)
    run_due_jobs(home)
    assert names(restored(folder)) == NAMES[1:]
    forget_folder(home.vault, folder)
    shutil.rmtree(folder)
    run_due_jobs(home)


def test_the_schedule_keeps_the_newest_and_a_gap_is_reported(home, key, tmp_path):
    start, counts = wall_time(), []
    for hours in (0, 1, 25, 50):
        with wall_time_from(lambda hours=hours: start + timedelta(hours=hours)):
            run_due_jobs(home)
            assert backup_problems(home) == []
        counts.append(sorted(int(path.name.split("-")[2]) for path in (tmp_path / "backups").glob("*.backup")))
    assert counts == [[1], [1], [1, 2], [2, 3]]
    with wall_time_from(lambda: start + timedelta(hours=100)):
        assert ["no recent backup" in problem.cause for problem in backup_problems(home)] == [True]


@pytest.mark.parametrize(("synchronised", "left"), [(False, NAMES), (True, [])])
def test_retention_waits_for_a_trusted_clock(home, monkeypatch, synchronised, left):
    monkeypatch.setattr("biostation.workflows.housekeeping.clock_synchronised", lambda: synchronised)
    later = wall_time() + timedelta(days=11)
    with wall_time_from(lambda: later):
        run_due_jobs(replace(home, config=Config(retention={"clients_days": 10})))
    assert names(home) == left


def test_a_backup_needs_a_recovery_key_and_a_place_outside_the_home(home):
    with pytest.raises(InputError, match="keys recovery"):
        make_backup(home)
    with pytest.raises(InputError, match="inside the home"):
        make_backup(home, home.folder / "backups")


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root")
def test_a_folder_that_root_has_made_is_reported_until_it_is_the_services(home, key, tmp_path):
    os.chown(home.folder, 994, 994)
    make_backup(home)
    [problem] = backup_problems(home)
    assert f"chown -R 994 {tmp_path / 'backups'}" in problem.remedy
    os.chown(tmp_path / "backups", 994, 994)
    assert backup_problems(home) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root")
def test_roots_backup_leaves_every_file_to_the_service(home, key, tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.owner", lambda path: "biostation")
    (tmp_path / "backups").mkdir()
    for path in (home.folder, *home.folder.rglob("*"), tmp_path / "backups"):
        os.chown(path, 994, 994)
    make_backup(home)
    assert {path.stat().st_uid for path in (*home.folder.rglob("*"), *tmp_path.glob("backups/*"))} == {994}


def test_a_recovery_key_in_place_of_its_file_is_not_repeated(home):
    typed = make_recovery_key(home.vault)
    with pytest.raises(InputError, match="key itself") as refused:
        RecoveryKey.read(Path(typed))
    assert typed not in str(refused.value)

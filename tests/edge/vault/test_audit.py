import pytest

from biostation.core.errors import VaultError
from biostation.edge.vault import Vault
from tests.edge.vault.vault_helpers import enrol, files, sql


@pytest.fixture(autouse=True)
def four_entries(vault):
    enrol(vault, "ann")
    for _ in range(3):
        vault.record_event("checked")


def assert_nothing_can_be_appended(vault, folder, message):
    before = files(folder)
    for attempt in (vault.verify_audit, lambda: vault.record_event("later")):
        with pytest.raises(VaultError, match=message):
            attempt()
    assert files(folder) == before


def test_a_chain_longer_than_one_read_is_counted(vault):
    with vault.transaction():
        for _ in range(600):
            vault.record_event("checked")
    assert vault.verify_audit() == 604


@pytest.mark.parametrize(
    "edits",
    [
        ["UPDATE audit SET sealed = (SELECT sealed FROM audit WHERE id = 3) WHERE id = 2"],
        ["UPDATE audit SET subject = x'00' WHERE id = 1"],
        ["UPDATE audit SET sequence = 0"],
        ["DELETE FROM audit WHERE id = 1"],
        ["DELETE FROM audit WHERE id = 3"],
        [
            "UPDATE audit SET id = -id WHERE id IN (2, 3)",
            "UPDATE audit SET id = 5 + id WHERE id < 0",
        ],
        ["INSERT INTO audit SELECT 5, subject, sequence, changes, sealed, link FROM audit WHERE id = 4"],
        ["INSERT INTO audit SELECT 0, subject, sequence, changes, sealed, link FROM audit WHERE id = 4"],
    ],
)
def test_an_edited_removed_reordered_or_added_entry_is_found(vault, folder, edits):
    for edit in edits:
        sql(folder, edit)
    with pytest.raises(VaultError, match=r"Audit entry \d was altered"):
        vault.verify_audit()


@pytest.mark.parametrize("kept", [0, 3])
def test_truncation_cannot_be_papered_over(vault, folder, kept):
    sql(folder, "DELETE FROM audit WHERE id > ?", kept)
    assert_nothing_can_be_appended(vault, folder, "lost entry 4")


def test_a_rolled_back_database_is_found(vault, folder):
    earlier = (folder / "vault.db").read_bytes()
    vault.erase("ann")
    vault.close()
    (folder / "vault.db").write_bytes(earlier)
    with Vault.open(folder) as reopened:
        assert_nothing_can_be_appended(reopened, folder, "rolled back")


def test_a_missing_head_is_found(vault, folder):
    (folder / "audit.head").unlink()
    assert_nothing_can_be_appended(vault, folder, r"audit\.head is missing")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"entries": 4', '"entries": 3', "altered"), ("{", "", "damaged"), ('"version": 1', '"version": 2', "Upgrade")],
)
def test_a_changed_head_is_found(vault, folder, old, new, message):
    head = folder / "audit.head"
    head.write_text(head.read_text().replace(old, new))
    assert_nothing_can_be_appended(vault, folder, message)


def test_a_head_that_lags_catches_up(vault, folder):
    head = folder / "audit.head"
    lagging = head.read_text()
    vault.record_event("checked")
    head.write_text(lagging)
    assert vault.verify_audit() == 5
    with vault.transaction():
        assert '"entries": 5' in head.read_text()


def test_an_unwritable_head_spares_the_stored_entry_and_stops_the_next(vault, monkeypatch, caplog):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("biostation.edge.vault.head.write_atomically", full_disk)
    vault.record_event("stored")
    assert "No space left" in caplog.text
    with pytest.raises(VaultError, match="No space left"):
        vault.record_event("refused")
    assert vault.events()[-1].event == "stored"

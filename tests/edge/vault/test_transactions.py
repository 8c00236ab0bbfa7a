from concurrent.futures import ThreadPoolExecutor

import pytest

from biostation.core.errors import InputError, VaultError
from biostation.edge.vault import Vault
from tests.edge.vault.vault_helpers import enrol, template


def test_a_group_is_undone_as_a_whole(vault):
    with pytest.raises(InputError), vault.transaction():
        enrol(vault, "ann")
        vault.erase("nobody")
    assert (vault.clients(), vault.verify_audit()) == ([], 0)


def test_a_method_that_fails_in_a_group_is_undone_alone(vault):
    with vault.transaction():
        enrol(vault, "ann")
        with pytest.raises(InputError):
            vault.record_decision("ann", {"score": object()}, [b"digest"])
    assert not vault.seen_before("ann", [b"digest"])


def test_threads_share_a_vault(vault):
    def serve(name):
        enrol(vault, name)
        vault.record_decision(name, {}, [b"digest"])
        return len(vault.templates(name))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(serve, "abcdefgh")) == [1] * 8
    assert vault.verify_audit() == 16


def test_a_locked_vault_says_so(vault, folder, monkeypatch):
    monkeypatch.setattr("biostation.edge.vault.sqlite_store.LOCK_WAIT_S", 0.01)
    with Vault.open(folder) as other, vault.transaction(), pytest.raises(VaultError, match="Another program"):
        other.record_event("checked")


def test_a_full_disk_stores_no_part_of_a_group(vault):
    vault.store.run("PRAGMA max_page_count = 100")
    with pytest.raises(VaultError, match="earlier error"), vault.transaction():
        enrol(vault, "ann")
        with pytest.raises(VaultError, match="Free some space"):
            enrol(vault, "bo", template(size=100_000))
        enrol(vault, "cy")
    assert vault.clients() == []
    enrol(vault, "ann")


def test_a_read_only_vault_says_so(vault):
    vault.store.run("PRAGMA query_only = ON")
    with pytest.raises(VaultError, match="writable"):
        enrol(vault, "ann")


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_ruined_database_is_reported_and_kept(vault, folder, content):
    vault.close()
    (folder / "vault.db").write_bytes(content)
    with pytest.raises(VaultError, match="backup"):
        Vault.create(folder, live=False)
    assert (folder / "vault.db").read_bytes() == content


def test_serving_one_client_never_scans_a_table(vault):
    """Counts the steps of SQLite's machine, which unlike time do not depend on the load."""

    def steps_to_serve(name):
        steps = []
        vault.store._connection.set_progress_handler(lambda: steps.append(1), 1)
        enrol(vault, name, digests=[b"a"])
        vault.templates(name)
        vault.seen_before(name, [b"b"])
        vault.record_decision(name, {}, [b"b"])
        vault.client(name)
        vault.store._connection.set_progress_handler(None, 1)
        return len(steps)

    few = steps_to_serve("first")
    with vault.transaction():
        for index in range(300):
            enrol(vault, str(index), digests=[b"a"])
    assert steps_to_serve("last") < few + 150

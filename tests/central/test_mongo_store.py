"""What only the MongoDB store has: round trips, lanes and a server that can die."""

import pytest
from pymongo import MongoClient

from biostation.core.errors import InputError, VaultError
from biostation.edge.vault import Contention, StoreUnavailable, Vault
from tests.edge.vault.vault_helpers import enrol


@pytest.fixture
def vault(mongo_url, tmp_path):
    with Vault.create(tmp_path / "vault", live=False, url=mongo_url) as opened:
        enrol(opened, "ann")
        yield opened


def decide(vault, request, client="ann", before_commit=lambda: None):
    def work():
        vault.snapshot(client)
        vault.seen_before(client, [b"digest"])
        vault.record_decision(client, {}, [request.encode()])
        before_commit()
        return {}

    return vault.once(request, work, client)[1]


def test_a_decision_reads_twice_and_scans_nothing(vault, mongo_url):
    with vault.transaction():
        for number in range(50):
            enrol(vault, str(number))
    decide(vault, "first")
    with MongoClient(mongo_url) as client:
        (database := client.get_default_database()).command("profile", 2)
        decide(vault, "second")
        reads = list(database["system.profile"].find({"op": "query"}))
    assert [(read["command"]["find"], read["docsExamined"]) for read in reads] == [("clients", 1), ("templates", 1)]


def test_workers_on_different_clients_never_wait_for_each_other(vault):
    enrol(vault, "bo")
    with Vault.open(vault.folder) as other:
        while other.trail._lane == vault.trail._lane:
            other.trail.change_lane()
        with vault.transaction():
            vault.record_decision("ann", {}, [])
            decide(other, "request", "bo")
        with pytest.raises(Contention), vault.transaction():
            vault.record_decision("ann", {}, [])
            other.erase("ann")
    assert vault.verify_audit() == 6


def test_workers_that_draw_one_lane_part_ways(vault):
    with Vault.open(vault.folder) as other:
        other.trail._lane = vault.trail._lane
        assert all(decide(where, str(number)) for number, where in enumerate([vault, other] * 2))
    assert vault.verify_audit() == 5


def test_a_part_that_cannot_be_undone_spoils_its_transaction(vault):
    def carry_on_after_a_failure():
        with pytest.raises(InputError), vault.transaction():
            enrol(vault, "bo")
            vault.erase("nobody")

    with pytest.raises(VaultError, match="earlier error"):
        vault.atomically(carry_on_after_a_failure)
    assert [client.name for client in vault.clients()] == ["ann"]


def test_a_request_outlives_a_kill_of_the_database_once(vault, mongo_server, monkeypatch):
    monkeypatch.setattr("biostation.central.mongo_store.PATIENCE_MS", 1000)
    decide(vault, "before")
    with Vault.open(vault.folder) as worker:
        try:
            with pytest.raises(StoreUnavailable):
                decide(worker, "during", before_commit=mongo_server.kill)
        finally:
            mongo_server.start()
    with Vault.open(vault.folder) as worker:
        assert [decide(worker, request) for request in ("before", "during", "during")] == [False, True, False]
        assert worker.verify_audit() == 3


def test_another_machine_joins_only_with_the_key(vault, mongo_url, tmp_path):
    with Vault.create(tmp_path / "second", live=True, key_file=vault.key_file, url=mongo_url) as joined:
        assert (joined.live, len(joined.templates("ann"))) == (False, 1)
    with pytest.raises(InputError, match="cannot be read"):
        Vault.create(tmp_path / "third", live=False, key_file=tmp_path / "none", url=mongo_url)
    assert not Vault.exists(tmp_path / "third")


@pytest.mark.parametrize("url", ["mongodb://user:hunter2@127.0.0.1:1", "mongo://user:hunter2@127.0.0.1:1/db"])
def test_a_bad_address_is_refused_without_its_password(url, tmp_path):
    with pytest.raises(InputError, match="not valid") as refused:
        Vault.create(tmp_path / "vault", live=False, url=url)
    assert "hunter2" not in str(refused.value)

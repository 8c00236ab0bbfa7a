"""Messages that are answered together fare as they would one after another."""

import secrets

import pytest

from biostation.central.codec import encode
from biostation.central.envelope import NONCE_BYTES
from biostation.central.messages import Begin, Conclude
from biostation.central.models import WorkerModels
from biostation.central.mongo_store import MongoStore
from biostation.central.office import Office
from biostation.central.replies import read_reply
from biostation.core.errors import BiostationError, InputError, VaultError
from biostation.edge.vault import UnknownClient
from biostation.edge.verifier.register import Summons
from biostation.workflows.central.fleet import survey
from tests.central.test_branches import SENSORS, events, probes_of


@pytest.fixture
def office(deployment):
    return Office(deployment.centre, WorkerModels(deployment.home))


@pytest.fixture
def ask(office, station):
    """The answer or the error for each request, all of which come in at once."""

    def read(request, plain):
        try:
            return read_reply(request.answer, plain)
        except BiostationError as error:
            return error

    def ask(*requests):
        sender = station.keeper("anyone").line._sender
        sealed = [sender.seal(encode((type(each).__name__, encode(each)))) for each in requests]
        replies = office.handle([(sender.station, message) for message, _ in sealed])
        by_nonce = {reply.message[:NONCE_BYTES]: reply.message for reply in replies}
        opened = (channel.open_reply(by_nonce[channel.header.nonce]) for _, channel in sealed)
        return list(map(read, requests, opened))

    return ask


def beginning(client):
    return Begin(secrets.token_hex(16), Summons(client, None, SENSORS, at_desk=True))


@pytest.fixture
def conclusions(ask, station, client):
    def make(*visits):
        begun = ask(*(beginning(client) for _ in visits))
        return [
            Conclude(each.ticket, probes_of(station, *visit), []) for each, visit in zip(begun, visits, strict=True)
        ]

    return make


def test_replays_and_failures_count_within_one_transaction(ask, conclusions, monkeypatch):
    requests, transactions, outer = conclusions((1, 1), (1, 1), (2, 1), (2, 2), (1, 2)), [], MongoStore._outer
    monkeypatch.setattr(MongoStore, "_outer", lambda store, write: transactions.append(write) or outer(store, write))
    decisions = ask(*requests)
    assert [each.accepted for each in decisions] == [True, False, False, False, False]
    assert (decisions[1].reason, decisions[4].reason) == ("replay", "locked_out")
    assert transactions.count(True) == 1


def test_one_bad_request_costs_the_others_nothing(deployment, office, ask, conclusions, station, client):
    good, bad = conclusions((1, 1), (1, 2))
    twice = Conclude(bad.ticket, bad.news * 2, [])
    accepted, refused, unknown, begun = ask(good, twice, beginning("nobody"), beginning(client))
    assert (accepted.accepted, type(refused), type(unknown)) == (True, InputError, UnknownClient)
    assert begun.brief.claim.client == client
    assert len(events(deployment, client, "decision")) == 1
    office.file_counts()
    assert {each.station: each.verifications for each in survey(deployment.centre, 2)}[station.home.folder.name] == 1


def test_a_request_that_comes_again_beside_itself_or_beside_others_is_decided_once(
    deployment, ask, conclusions, client
):
    first, second = conclusions((1, 1), (1, 2))
    one, same = ask(first, first)
    again, other = ask(first, second)
    assert one == same == again
    assert one.accepted
    assert other.accepted
    assert len(events(deployment, client, "decision")) == 2


def test_a_message_beside_its_own_replay_is_answered_once(office, station, client):
    sender = station.keeper(client).line._sender
    message, _ = sender.seal(encode(("Begin", encode(beginning(client)))))
    assert len(list(office.handle([(sender.station, message)] * 2))) == 1


def test_a_record_from_before_a_lock_out_that_is_put_back_gives_no_acceptance(deployment, ask, conclusions, client):
    vault = deployment.centre.home.vault
    earlier = vault.store.get("clients", bytes.fromhex(vault.snapshot(client).handle))
    ask(*conclusions((2, 1), (2, 2), (2, 3)))
    latest = vault.store.get("clients", earlier["id"])
    vault.atomically(lambda: vault.store.put("clients", earlier))
    try:
        assert [type(each) for each in ask(*conclusions((1, 1), (1, 2)))] == [VaultError] * 2
    finally:
        vault.atomically(lambda: vault.store.put("clients", latest))


def test_an_unreadable_report_does_not_hide_the_fleet(deployment, station):
    deployment.centre.books.file_report(name := station.home.folder.name, b"?")
    assert {each.station: each.status for each in survey(deployment.centre, 1)}[name] == "unreadable"

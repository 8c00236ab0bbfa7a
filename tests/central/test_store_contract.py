"""One vault, two stores: every test here runs on SQLite and on MongoDB."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from biostation.core.clock import wall_time_from
from biostation.core.errors import InputError, VaultError
from biostation.core.settings.retention import RetentionSettings
from biostation.edge.vault import EnrolMode, Purpose, Standing, UnknownClient, Vault
from biostation.edge.vault.moving import Moved, move_clients
from biostation.edge.vault.retention import Expired, apply_retention
from biostation.edge.vault.rotation import rotate_key
from biostation.edge.vault.store import TABLES
from tests.edge.vault.vault_helpers import enrol, template


@pytest.fixture(params=["sqlite", "mongo"])
def url(request):
    return request.getfixturevalue("mongo_url") if request.param == "mongo" else None


@pytest.fixture
def vault(url, tmp_path):
    with Vault.create(tmp_path / "vault", live=False, url=url) as opened:
        yield opened


@pytest.fixture
def other(vault):
    """As another process would open it."""
    with Vault.open(vault.folder) as opened:
        yield opened


def held(vault, name):
    return [(each.trait, each.model_id, each.adapted) for each in vault.templates(name)]


def events(vault, name):
    return [entry.event for entry in vault.client(name).history]


def tamper(vault, change):
    with vault.store.transaction(write=True):
        change(vault.store)


def test_a_client_is_enrolled_served_and_erased(vault, other):
    enrol(vault, "ann", template(seed=3), template("gait"), digests=[b"a"])
    other.record_decision("ann", {"outcome": "refer"}, [b"b"])
    vault.set_standing("ann", Standing(1, ["gait"]))
    snapshot = other.snapshot("ann")
    np.testing.assert_array_equal(snapshot.templates[0].arrays["values"], template(seed=3).arrays["values"])
    assert (snapshot.standing, snapshot.template_ids) == (Standing(1, ["gait"]), vault.template_ids("ann"))
    assert [each.arrays for each in other.snapshot("ann", arrays=False).templates] == [{}, {}]
    assert vault.seen_before("ann", [b"a", b"b", b"c"]) == {b"a", b"b"}
    assert events(vault, "ann") == ["enrolled", "decision", "standing"]
    other.erase("ann")
    with pytest.raises(UnknownClient):
        vault.snapshot("ann")
    assert [vault.store.count(table) for table in ("clients", "templates", "digests")] == [0, 0, 0]
    assert vault.verify_audit() == 5


def test_groups_and_their_parts_are_undone(vault):
    with pytest.raises(InputError), vault.transaction():
        enrol(vault, "ann")
        vault.record_event("checked", "ann")
        vault.erase("nobody")
    assert (vault.clients(), vault.verify_audit()) == ([], 0)
    with vault.transaction():
        enrol(vault, "ann")
        with pytest.raises(InputError):
            vault.record_decision("ann", {"score": object()}, [b"digest"])
        vault.record_event("checked", "ann")
    assert not vault.seen_before("ann", [b"digest"])
    assert (events(vault, "ann"), vault.verify_audit()) == (["enrolled", "checked"], 2)


def test_a_request_is_answered_once(vault, other):
    enrol(vault, "ann")

    def decide(where, outcome):
        where.record_decision("ann", {"outcome": outcome}, [])
        return {"outcome": json.loads(f'"{outcome}"')}

    with pytest.raises(json.JSONDecodeError):
        vault.once("r1", lambda: decide(vault, '"'), "ann")
    assert vault.once("r1", lambda: decide(vault, "accept"), "ann") == ({"outcome": "accept"}, True)
    assert other.once("r1", lambda: decide(other, "refer"), "ann") == ({"outcome": "accept"}, False)
    assert events(vault, "ann") == ["enrolled", "decision"]
    vault.erase("ann")
    assert other.once("r1", lambda: decide(other, "refer"), "ann") == ({"erased": True}, False)


def test_racing_workers_lose_no_update_and_repeat_no_request(vault):
    enrol(vault, "ann")

    def serve(worker):
        def fail():
            worker.set_standing("ann", Standing(worker.standing("ann").failures + 1))
            return {}

        return sum(worker.once(f"request {number}", fail, "ann")[1] for number in range(12))

    with ExitStack() as stack, ThreadPoolExecutor(3) as pool:
        workers = [stack.enter_context(Vault.open(vault.folder)) for _ in range(3)]
        assert sum(pool.map(serve, workers)) == 12
    assert (vault.standing("ann").failures, vault.verify_audit()) == (12, 13)


def test_one_of_two_racing_enrolments_wins(vault, other):
    def try_all(where):
        for number in range(6):
            with suppress(InputError):
                enrol(where, f"client {number}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(try_all, (vault, other)))
    assert (len(vault.clients()), vault.verify_audit()) == (6, 6)


def test_nothing_stored_is_readable(vault):
    enrol(vault, "Annabel Lee", digests=[b"the digest"])
    vault.give_consent("Annabel Lee", [Purpose.CALIBRATION], "Olga")
    vault.add_record("Annabel Lee", Purpose.CALIBRATION, {"score": 0.123456})
    vault.once("Annabel's request", lambda: {"client": "Annabel Lee"}, "Annabel Lee")
    vault.shelf("sessions").put("s", {"client": "Bartholomew"}, client="Bartholomew")
    values = [value for table in TABLES for row in vault.store.find(table) for value in row.values()]
    dump = b"".join(value if isinstance(value, bytes) else str(value).encode() for value in values)
    plain = [b"Annabel", b"Bartholomew", b"Olga", b"voice", b"the digest", b"0.123456"]
    assert len(dump) > 2000
    assert not [each for each in (*plain, template().arrays["values"].tobytes()[:12]) if each in dump]


def test_an_older_record_cannot_be_put_back(vault):
    enrol(vault, "ann")
    [row] = vault.store.find("clients")
    vault.set_standing("ann", Standing(3))
    tamper(vault, lambda store: store.put("clients", row))
    with pytest.raises(VaultError, match="rolled back"):
        vault.standing("ann")
    with pytest.raises(VaultError, match="rolled back"):
        vault.once("request", lambda: vault.record_decision("ann", {"outcome": "accept"}, []) or {}, "ann")


def test_the_replay_memory_outgrows_the_dossier_and_forgets_nothing(vault, tmp_path):
    digests = [number.to_bytes(2) for number in range(400)]
    with Vault.create(tmp_path / "branch", live=False) as branch:
        enrol(branch, "ann", digests=digests[:300])
        branch.record_decision("ann", {}, digests[300:350])
        move_clients(branch, vault)
    vault.record_decision("ann", {}, digests[340:390])
    assert (vault.seen_before("ann", digests), vault.store.count("digests")) == (set(digests[:390]), 90)
    vault.erase("ann")
    assert vault.store.count("digests") == 0


def test_an_altered_or_shortened_trail_is_found(vault, other):
    for where in (vault, other, vault, other):
        where.record_event("checked")
    vault.anchor_audit()
    first, *_, last = vault.store.find("audit", order="id")
    tamper(vault, lambda store: store.put("audit", first | {"changes": 1}))
    with pytest.raises(VaultError, match="was altered"):
        vault.verify_audit()
    tamper(vault, lambda store: store.put("audit", first))
    assert vault.verify_audit() == 4
    tamper(vault, lambda store: store.delete("audit", id=last["id"]))
    with pytest.raises(VaultError, match="cut short"):
        vault.verify_audit()


def test_shelves_keep_their_order_and_lose_their_names(vault):
    enrol(vault, "ann")
    shelf = vault.shelf("sessions")
    shelf.put("a", {"n": "ann"}, "open", "ann", residue={"n": None})
    shelf.put("b", {"n": "guest"}, "open", "guest", residue={"n": "gone"})
    shelf.put("c", {"n": "ann again"}, "open", "ann")
    shelf.put("a", {"n": "ann later"}, "done", "ann", residue={"n": None})
    assert [each["n"] for each in shelf.oldest(9)] == ["ann later", "guest", "ann again"]
    assert (shelf.newest(1, "open"), shelf.oldest(0), shelf.count("open")) == ([{"n": "ann again"}], [], 2)
    assert (len(shelf.about("ann")), len(shelf.about("guest"))) == (2, 1)
    vault.erase("ann")
    vault.forget("guest")
    assert shelf.oldest(9) == [{"n": None}, {"n": "gone"}]
    assert (shelf.remove("a"), shelf.remove("a"), shelf.get("a")) == (True, False, None)


def test_slots_pass_through_their_states(vault):
    enrol(vault, "ann", template("vein"), template(), slots=[("unit", vault.reserve_slot("unit", 2))])
    assert vault.reserve_slot("unit", 2) == 2
    vault.withdraw("ann", "olga", traits=["vein"])
    assert (vault.slots("ann"), vault.slots_to_delete()) == ({}, [("unit", 1)])
    vault.slot_deleted("unit", 1)
    assert vault.reserve_slot("unit", 2) == 1


def test_adapting_keeps_the_enrolled_template_and_can_be_undone(vault):
    enrol(vault, "ann")
    vault.add_template("ann", template(model_id="m2"), "new model")
    ids = vault.template_ids("ann")
    for seed in (1, 2):
        vault.adapt("ann", template(seed=seed), "strong acceptance")
    vault.set_fusion_profile("ann", {"scores": [1.5]})
    assert held(vault, "ann") == [("voice", "m2", False), ("voice", "m1", True), ("voice", "m1", False)]
    np.testing.assert_array_equal(vault.templates("ann")[1].arrays["values"], template(seed=2).arrays["values"])
    assert (vault.template_ids("ann"), vault.fusion_profile("ann")) == (ids, {"scores": [1.5]})
    assert (vault.revert("ann", "olga", "gait"), vault.revert("ann", "olga")) == (0, 1)
    assert (len(held(vault, "ann")), vault.fusion_profile("ann")) == (2, None)
    with pytest.raises(InputError, match="no gait template"):
        vault.adapt("ann", template("gait"), "strong acceptance")


def test_the_gallery_tells_what_changed(vault, other):
    for name in ("ann", "bo", "cy"):
        enrol(vault, name)
    version, handles = vault.gallery_version(), {entry.name: entry.handle for entry in vault.gallery()}
    other.record_decision("cy", {}, [])
    assert (vault.gallery_version(), list(vault.gallery(version))) == (version, [])
    other.erase("ann")
    enrol(other, "bo", template("gait"), mode=EnrolMode.ADD)
    changed = {entry.handle: (entry.name, len(entry.templates)) for entry in vault.gallery(version)}
    assert changed == {handles["ann"]: (None, 0), handles["bo"]: ("bo", 2)}
    assert vault.erased_since(version, 10) == ([handles["ann"]], vault.gallery_version())


def test_withdrawing_a_trait_destroys_what_rests_on_it(vault):
    enrol(vault, "ann", template(), template("gait"))
    vault.give_consent("ann", [Purpose.CALIBRATION], "olga")
    vault.add_record("ann", Purpose.CALIBRATION, {"gait": 0.5})
    vault.withdraw("ann", "olga", traits=["gait"])
    assert (held(vault, "ann"), vault.store.count("templates")) == ([("voice", "m1", False)], 1)
    assert list(vault.records(Purpose.CALIBRATION)) == []
    with pytest.raises(InputError, match="not consented to gait"):
        vault.add_template("ann", template("gait"), "new model")
    with pytest.raises(InputError, match="no consent to gait"):
        vault.withdraw("ann", "olga", traits=["gait"])
    enrol(vault, "ann", template("gait"), mode=EnrolMode.ADD)
    assert vault.client("ann").traits == ["gait", "voice"]


def test_records_need_consent_and_die_with_it(vault):
    for name in ("ann", "bo", "cy"):
        enrol(vault, name)
        assert not vault.add_record(name, Purpose.CONTINUOUS, {"n": 0})
        vault.give_consent(name, [Purpose.CONTINUOUS], "olga")
        assert vault.add_record(name, Purpose.CONTINUOUS, {"n": 1})
    vault.add_record("cy", Purpose.CONTINUOUS, {"n": 2}, replace=True)
    vault.withdraw("ann", "olga", purposes=[Purpose.CONTINUOUS])
    vault.erase("bo")
    assert list(vault.records(Purpose.CONTINUOUS)) == [(vault.pseudonym("cy", Purpose.CONTINUOUS), {"n": 2})]
    assert not vault.has_consent("ann", Purpose.CONTINUOUS)
    assert vault.pseudonym("cy", Purpose.CONTINUOUS) != vault.pseudonym("cy", Purpose.CALIBRATION)


def test_a_branch_moves_in_once_and_revives_nobody(vault, tmp_path):
    with Vault.create(tmp_path / "branch", live=False) as branch:
        for name in ("ann", "bo", "cy"):
            enrol(branch, name, template(seed=5), digests=[b"a"])
        branch.give_consent("ann", [Purpose.CALIBRATION], "olga")
        branch.add_record("ann", Purpose.CALIBRATION, {"n": 1})
        enrol(vault, "cy", template("gait"))
        assert move_clients(branch, vault) == Moved(moved=["ann", "bo"], name_taken=["cy"])
        vault.erase("bo")
        assert move_clients(branch, vault) == Moved(already_there=["ann"], erased_there=["bo"], name_taken=["cy"])
        assert branch.pseudonym("ann", "any") != vault.pseudonym("ann", "any")
        assert branch.snapshot("ann").handle != vault.snapshot("ann").handle
    np.testing.assert_array_equal(vault.templates("ann")[0].arrays["values"], template(seed=5).arrays["values"])
    assert events(vault, "ann") == ["enrolled", "consent given", "moved in"]
    assert (vault.seen_before("ann", [b"a"]), vault.records_of("ann", Purpose.CALIBRATION)) == ({b"a"}, [{"n": 1}])
    assert held(vault, "cy") == [("gait", "m1", False)]
    with Vault.create(tmp_path / "live", live=True) as live, pytest.raises(InputError, match="One vault is live"):
        move_clients(vault, live)


def test_a_rotation_keeps_every_client_and_retires_the_old_key(vault, other):
    for number in range(30):
        enrol(vault, f"client {number}", digests=[b"a"])
    vault.shelf("accounts").put("olga", {"role": "teller"})
    secret, old_row = vault.secret("signing"), vault.store.find("clients")[0]
    rotation = rotate_key(vault)
    enrol(other, "late")  # by a process that was opened before
    with Vault.open(vault.folder) as reopened:
        assert [len(entry.templates) for entry in reopened.gallery()] == [1] * 31
        assert (reopened.seen_before("client 3", [b"a"]), reopened.secret("signing")) == ({b"a"}, secret)
        assert (reopened.shelf("accounts").get("olga"), reopened.verify_audit()) == ({"role": "teller"}, 32)
    with pytest.raises(InputError, match="is not the key"):
        Vault.open(vault.folder, key_file=rotation.old_key_file)
    assert (rotate_key(vault, new_secrets=True).generation, vault.secret("signing") == secret) == (3, False)
    tamper(vault, lambda store: store.put("clients", old_row))
    with pytest.raises(VaultError, match="retired"):
        vault.clients()


def on_day(day):
    return wall_time_from(lambda: datetime(2030, 1, 15, tzinfo=UTC) + timedelta(days=day))


def test_retention_destroys_only_what_is_past_its_limit(vault):
    limits = RetentionSettings(clients_days=300, history_days=200, sessions_days=90, outbox_days=30)
    with wall_time_from(lambda: datetime(1970, 1, 2, tzinfo=UTC)):
        enrol(vault, "undated")
    with on_day(0):
        enrol(vault, "ann")
        enrol(vault, "idle")
        vault.shelf("sessions").put("old", {}, client="ann")
        vault.once("old", dict)
    with on_day(350):
        vault.record_decision("ann", {}, [])
        for shelf in ("sessions", "outbox"):
            vault.shelf(shelf).put("new", {"new": True})
    with on_day(400):
        due = Expired(clients=1, histories=1, sessions=2, outbox=1, calibration_records=0)
        assert apply_retention(vault, limits, dry_run=True) == apply_retention(vault, limits) == due
        assert not apply_retention(vault, limits)
    assert [client.name for client in vault.clients()] == ["ann", "undated"]
    assert events(vault, "ann") == ["decision", "history expired"]
    assert (vault.shelf("sessions").oldest(9), len(vault.templates("ann"))) == ([{"new": True}], 1)
    assert vault.verify_audit() == 8

"""Every request ends in exactly one stored, signed outcome."""

import base64
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.serialization import load_pem_public_key

import biostation
from biostation.edge.sessions.ledger import Ledger
from biostation.edge.sessions.messages import Caller, EnrolRequest, Refused, Scope, TriggerRequest, VerifyRequest
from biostation.workflows.export import export_client
from tests.running_station import FREE_PORTS, MANAGER, running_station, wait_for

TELLER = Caller(name="teller", channel="mqtt", scopes=frozenset({Scope.VERIFY}))


def code_of(call, *arguments, **options):
    """The code of the refusal, or None if there was none."""
    try:
        call(*arguments, **options)
    except Refused as refusal:
        return refusal.code
    return None


def in_outbox(station, reference):
    messages = station.reception.outbox.oldest(1000)
    return [m.body for m in messages if m.kind == "decision" and f'"reference":"{reference}"' in m.body["payload"]]


def test_a_result_is_signed_tied_to_its_request_and_expires(station, client):
    record = station.verify(client, activity="high")
    result, key = record.signed.result, load_pem_public_key(station.reception.signer.public_key_pem.encode())
    key.verify(base64.b64decode(record.signed.signature), record.signed.payload.encode())
    with pytest.raises(InvalidSignature):
        key.verify(base64.b64decode(record.signed.signature), record.signed.payload.replace("high", "loan").encode())
    assert (result.reference, result.client, result.activity, result.test) == (record.reference, client, "high", True)
    assert (datetime.fromisoformat(result.expires_at) - datetime.fromisoformat(result.decided_at)).seconds == 120
    assert record.signed.key_id.startswith("test-")
    assert in_outbox(station, record.reference) == [record.signed.model_dump()]


def test_the_same_request_again_is_the_same_session(station, client):
    request = VerifyRequest(reference=f"caf\xe9 {client}", client=client)
    station.reception.verify(request, TELLER)
    first = station.outcome(request.reference)
    assert station.reception.verify(request, TELLER) == first.view()
    assert station.reception.session(f"cafe\u0301 {client}", TELLER) == first.view()
    assert (
        code_of(station.reception.verify, request.model_copy(update={"activity": "high"}), TELLER) == "reference_reused"
    )
    assert code_of(station.reception.verify, request, MANAGER) == "reference_reused"
    assert len(in_outbox(station, request.reference)) == 1


def test_a_caller_has_only_its_scopes_and_its_own_sessions(station, client):
    reception, record = station.reception, station.verify(client, person=1)
    enrolment = EnrolRequest(reference="r", client="bo", id_checked=True, consent=True)
    assert code_of(reception.enrol, enrolment, TELLER) == code_of(reception.history, TELLER) == "forbidden"
    assert code_of(reception.rule, record.reference, TELLER, approve=True) == "forbidden"
    assert code_of(reception.erase, client, TELLER) == code_of(reception.unlock, client, TELLER) == "forbidden"
    assert code_of(reception.session, record.reference, TELLER) == "unknown_reference"
    assert code_of(reception.cancel, record.reference, TELLER) == "unknown_reference"
    assert code_of(reception.verify, VerifyRequest(reference="r", client="nobody"), TELLER) == "unknown_client"


def test_other_callers_are_told_who_has_the_desk(station, client, dawdling):
    dawdling(station)
    reference, home = station.start(client), station.reception.home
    with pytest.raises(Refused, match="taken by manager's verify session"):
        station.reception.verify(VerifyRequest(reference="second", client=client), TELLER)
    with (
        biostation.Station(home.folder, key_file=home.vault.key_file) as command_line,
        pytest.raises(biostation.DeviceError, match="running service, in manager's verify session"),
    ):
        command_line.verify(client)
    station.reception.cancel(reference, MANAGER)


def test_a_cancel_discards_the_evidence_and_clears_the_screen(station, client, dawdling):
    dawdler = dawdling(station)
    dawdler.prompt_answers = 1
    station.visitors.current = station.visitors.choices[0]
    reference = station.start(client)
    wait_for(dawdler.waiting.is_set)
    assert station.reception.state().steps
    station.reception.cancel(reference, MANAGER)
    record = station.outcome(reference)
    assert (record.outcome, record.reason, record.decision) == ("abandoned", "cancelled", None)
    assert not any(station.reception.state().model_dump().values())
    assert "decision" not in [entry.event for entry in station.reception.home.vault.client(client).history]


def test_a_session_has_a_deadline(dawdling):
    with running_station(["r503", "mr100"], FREE_PORTS + "[sessions]\ndeadline_s = 0.2") as station:
        station.enrol("ada")
        dawdling(station)
        assert station.verify("ada").reason == "timed_out"


def test_a_restart_abandons_what_was_running(station, client):
    ledger = Ledger(station.reception.home)
    cut_short = station.verify(client).model_copy(
        update={"reference": "cut short", "state": "running", "outcome": None, "signed": None}
    )
    ledger.put(cut_short)
    for _ in range(2):
        ledger.abandon_leftovers()
    assert (ledger.find("cut short").outcome, ledger.find("cut short").reason) == ("abandoned", "restarted")
    assert len(in_outbox(station, "cut short")) == 1


def test_of_two_racing_enrolments_one_happens(station):
    twin = {"client": "twin", "id_checked": True, "consent": True, "distinct": True}
    requests = [EnrolRequest(reference=f"race {n}", **twin) for n in range(2)]
    with ThreadPoolExecutor(2) as pool:
        codes = list(pool.map(lambda request: code_of(station.reception.enrol, request, MANAGER), requests))
    assert set(codes) in ({None, "busy"}, {None, "already_enrolled"})
    assert station.outcome(requests[codes.index(None)].reference).outcome == "enrolled"
    assert len(station.reception.home.vault.client("twin").id_checks) == 1


def test_of_two_racing_rulings_one_stands(station, client):
    reference = station.verify(client, person=1).reference
    assert reference in [record.reference for record in station.reception.referrals(MANAGER)]
    with ThreadPoolExecutor(2) as pool:
        codes = list(
            pool.map(lambda yes: code_of(station.reception.rule, reference, MANAGER, approve=yes), [True, False])
        )
    assert set(codes) == {None, "already_ruled"}
    ruling = station.reception.session(reference, MANAGER).ruling.result
    assert (ruling.outcome, ruling.ruled_by) == (["approved", "declined"][codes.index(None)], "manager")
    assert len(in_outbox(station, reference)) == 2
    assert reference not in [record.reference for record in station.reception.referrals(MANAGER)]


@pytest.mark.parametrize("by_the_service", [True, False])
def test_erasure_in_mid_session_abandons_it_and_leaves_no_name(station, client, dawdling, by_the_service):
    earlier, dawdler = station.verify(client), dawdling(station)
    reference = station.start(client)
    wait_for(dawdler.waiting.is_set)
    if by_the_service:
        station.reception.erase(client, MANAGER)
    else:
        station.reception.home.vault.erase(client)
    dawdler.go_on()
    record = station.outcome(reference)
    assert (record.outcome, record.reason, record.client) == ("abandoned", "client_changed", None)
    assert station.reception.session(earlier.reference, MANAGER).signed.result.client is None
    assert len(in_outbox(station, earlier.reference)) == len(in_outbox(station, reference)) == 1
    assert client + '\\"' not in "".join(message.model_dump_json() for message in station.reception.outbox.oldest(1000))


def test_nothing_is_shown_or_kept_of_a_decision_that_cannot_be_stored_whole(station, client, dawdling, caplog):
    dawdler, vault = dawdling(station), station.reception.home.vault
    station.visitors.current = station.visitors.choices[0]
    reference = station.start(client)
    database = sqlite3.connect(station.reception.home.folder / "vault" / "vault.db", isolation_level=None)
    database.execute("CREATE TRIGGER full BEFORE INSERT ON shelves BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    dawdler.go_on()
    wait_for(lambda: "waits to be stored" in caplog.text)
    assert station.reception.session(reference, MANAGER).state == "running"
    assert station.reception.state().session is None
    database.execute("DROP TRIGGER full")
    database.close()
    record = station.outcome(reference)
    assert (record.outcome, record.reason) == ("refer", "not_stored")
    assert "decision" not in [entry.event for entry in vault.client(client).history]
    assert vault.verify_audit()


def test_a_stale_referral_can_only_be_declined(station, client, monkeypatch):
    reference, tomorrow = station.verify(client, person=1).reference, datetime.now(UTC) + timedelta(days=1)
    monkeypatch.setattr("biostation.edge.sessions.ledger.wall_time", lambda: tomorrow)
    codes = [code_of(station.reception.rule, reference, MANAGER, approve=approve) for approve in (True, False)]
    assert codes == ["expired", None]


def test_a_referral_does_not_outlive_the_templates_that_it_was_judged_against(station, client):
    reference = station.verify(client, person=1).reference
    station.enrol(client, person=2, mode="replace")
    assert code_of(station.reception.rule, reference, MANAGER, approve=True) == "expired"


def test_an_enrolment_that_is_given_up_leaves_no_name(station, dawdling):
    dawdling(station)
    station.reception.enrol(EnrolRequest(reference="left", client="Zoe", id_checked=True, consent=True), MANAGER)
    station.reception.cancel("left", MANAGER)
    assert "Zoe" not in station.outcome("left").model_dump_json() + str(in_outbox(station, "left"))


def test_a_clients_export_holds_their_sessions(station, client):
    station.reception.rule(station.verify(client, person=1).reference, MANAGER, approve=False, note="No ID")
    sessions = export_client(station.reception.home.vault, client, None).sessions
    assert [(each["kind"], each["ruling_note"]) for each in sessions] == [("enrol", None), ("verify", "No ID")]


def test_a_test_capture_reports_its_quality(station):
    station.visitors.current = station.visitors.choices[0]
    station.reception.trigger(TriggerRequest(reference="check", trait="gait"), MANAGER)
    record = station.outcome("check")
    assert (record.outcome, record.explanation) == ("captured", "Quality 1.00.")

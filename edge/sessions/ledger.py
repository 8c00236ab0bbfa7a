"""Every session's record, signed result, audit entry and outbox row, which are stored together or not at all."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from biostation.core.clock import clock_synchronised, wall_time
from biostation.core.validation import Strict
from biostation.edge.sessions.messages import (
    Caller,
    Code,
    Ending,
    Kind,
    Refused,
    Result,
    SessionRecord,
    Signed,
    Verdict,
)
from biostation.edge.sessions.outbox import Outbox
from biostation.edge.sessions.signing import Signer
from biostation.edge.vault import checked_name
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.register import CentreUnreachable, Register

MOST_LISTED = 1000
# Their explanations name nobody.
NAMELESS_ENDINGS = (Ending.POOR_SAMPLE, Ending.SPOOF_SUSPECTED, Ending.DEVICE_FAULT, Ending.DUPLICATE)


@dataclass(frozen=True)
class Conclusion:
    outcome: Verdict
    reason: str
    explanation: str | None = None
    traits: Sequence[str] = ()
    decision: dict[str, Any] | None = None


class Ledger:
    def __init__(self, home: Home, centre: Register | None = None) -> None:
        self._vault, self._config, self._centre = home.vault, home.config, centre
        self._shelf = home.vault.shelf("sessions")
        self.signer = Signer(home.vault)
        self.outbox = Outbox(home.vault, home.config.sessions.outbox_limit)

    def request_digest(self, kind: Kind, request: Strict, caller: Caller) -> str:
        """Keyed, so that no name can be guessed from it."""
        return self._vault.secret("requests").tag(kind, request.model_dump_json(), caller.name).hex()

    def find(self, reference: str) -> SessionRecord | None:
        document = self._shelf.get(checked_name(reference, "reference"))
        return SessionRecord.model_validate(document) if document else None

    def newest(self, count: int, state: str | None = None) -> list[SessionRecord]:
        return [SessionRecord.model_validate(each) for each in self._shelf.newest(min(count, MOST_LISTED), state)]

    def put(self, record: SessionRecord) -> None:
        awaits_ruling = record.outcome is Verdict.REFER and record.ruling is None
        erased = {"client": None, "decision": None, "explanation": None, "ruling_note": None, "request_digest": ""}
        nameless = {name: self._nameless(signed) for name in ("signed", "ruling") if (signed := getattr(record, name))}
        residue = record.model_copy(update=erased | nameless).model_dump(mode="json")
        state = "referred" if awaits_ruling else record.state
        self._shelf.put(record.reference, record.model_dump(mode="json"), state, record.client, residue)

    def finish(self, reference: str, conclusion: Conclusion) -> SessionRecord:
        with self._vault.transaction():
            record = self._get(reference)
            if record.kind is not Kind.TRIGGER and not self._names_a_client(record, conclusion):
                # Erased meanwhile, or never enrolled: no erasure would ever remove the name.
                record = record.model_copy(update={"client": None})
                conclusion = (
                    conclusion if conclusion.reason in NAMELESS_ENDINGS else replace(conclusion, explanation=None)
                )
            signed = self._publish(record, record.kind, conclusion)
            told = {name: getattr(conclusion, name) for name in ("outcome", "reason", "explanation", "decision")}
            record = record.model_copy(update=told | {"state": "finished", "signed": signed})
            if record.client and record.outcome is Verdict.REFER and not record.at_centre:
                record = record.model_copy(update={"template_ids": frozenset(self._vault.template_ids(record.client))})
            self.put(record)
        return record

    def abandon_leftovers(self) -> None:
        """The sessions that were running when the station last stopped."""
        for record in self.newest(MOST_LISTED, "running"):
            self.finish(record.reference, Conclusion(Verdict.ABANDONED, Ending.RESTARTED))

    def rule(self, reference: str, approve: bool, note: str | None, caller: Caller) -> SessionRecord:
        """The first ruling stands. An approval also lifts a lock-out."""
        replaced_at_centre = approve and self._replaced_at_centre(self._get(reference))
        with self._vault.transaction():
            record = self._get(reference)
            if record.outcome is not Verdict.REFER:
                raise Refused(Code.NOT_REFERRED, "That session was not referred", "Choose one of the open referrals.")
            if record.ruling:
                cause = f"{record.ruling.result.ruled_by} has already ruled: {record.ruling.result.outcome}"
                raise Refused(Code.ALREADY_RULED, cause, "Start a new verification if that was wrong.")
            if approve:
                if record.client is None:
                    raise Refused(Code.UNKNOWN_CLIENT, "That client has been erased", "Decline the referral.")
                waited = abs(wall_time() - datetime.fromisoformat(record.started_at))
                replaced = not (record.at_centre or record.template_ids <= self._vault.template_ids(record.client))
                if replaced or replaced_at_centre or waited.total_seconds() > self._config.sessions.ruling_deadline_s:
                    cause = "That referral is too old to approve, or the client was enrolled afresh since"
                    raise Refused(Code.EXPIRED, cause, "Decline it, and verify again.")
                if not record.at_centre:
                    self._vault.unlock(record.client, caller.name)
            conclusion = Conclusion(Verdict.APPROVED if approve else Verdict.DECLINED, Ending.RULED)
            ruling = self._publish(record, Kind.RULING, conclusion, ruled_by=caller.name)
            record = record.model_copy(update={"ruling": ruling, "ruling_note": note})
            self.put(record)
        return record

    def _replaced_at_centre(self, record: SessionRecord) -> bool:
        """Or erased. While the link is down, the assistant's word has to do."""
        if self._centre and record.at_centre and record.client:
            with suppress(CentreUnreachable):
                status = self._centre.status(record.client)
                return status is None or not record.template_ids <= status.template_ids
        return False

    def _names_a_client(self, record: SessionRecord, conclusion: Conclusion) -> bool:
        if not record.at_centre:
            return bool(record.client and self._vault.summary(record.client))
        failed_to_enrol = record.kind is Kind.ENROL and conclusion.outcome is not Verdict.ENROLLED
        return not failed_to_enrol and conclusion.reason != Ending.CLIENT_CHANGED

    def _get(self, reference: str) -> SessionRecord:
        if record := self.find(reference):
            return record
        raise unknown_reference(reference)

    def _publish(
        self, record: SessionRecord, kind: Kind, conclusion: Conclusion, ruled_by: str | None = None
    ) -> Signed:
        now = wall_time()
        lifetime = timedelta(seconds=self._config.sessions.result_lifetime_s)
        result = Result(
            station=self._config.name,
            test=not self._vault.live,
            kind=kind,
            reference=record.reference,
            client=record.client,
            activity=record.activity,
            outcome=conclusion.outcome,
            reason=conclusion.reason,
            traits=tuple(conclusion.traits),
            requested_by=record.requested_by,
            ruled_by=ruled_by,
            decided_at=now.isoformat(timespec="seconds"),
            expires_at=(now + lifetime).isoformat(timespec="seconds"),
            clock_synchronised=clock_synchronised(),
        )
        signed = self.signer.sign(result)
        audited = {"reference", "outcome", "reason", "requested_by", "ruled_by"}
        event, details = f"{kind} session", result.model_dump(mode="json", include=audited, exclude_none=True)
        self._vault.record_event(event, None if record.at_centre else record.client, details)
        if self._centre:
            self._centre.note(event, record.client if record.at_centre else None, details)
        self.outbox.add_decision(signed, self._nameless(signed))
        return signed

    def _nameless(self, signed: Signed) -> Signed:
        return self.signer.sign(signed.result.model_copy(update={"client": None}))


def unknown_reference(reference: str) -> Refused:
    return Refused(Code.UNKNOWN_REFERENCE, f"No session has the reference {reference!r}", "Check the reference.")

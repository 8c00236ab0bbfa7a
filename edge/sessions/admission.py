"""Whether a request may become a session, and that session's first record."""

from contextlib import suppress
from typing import TypeAlias

from biostation.core.clock import wall_time
from biostation.edge.sessions.ledger import Ledger
from biostation.edge.sessions.messages import (
    Caller,
    Code,
    EnrolRequest,
    Kind,
    Refused,
    SessionRecord,
    TriggerRequest,
    VerifyRequest,
)
from biostation.edge.vault import Vault, checked_name
from biostation.edge.verifier.register import CentreUnreachable, ClientStatus, Register
from biostation.edge.verifier.vault_register import Registers

SessionRequest: TypeAlias = VerifyRequest | EnrolRequest | TriggerRequest


class Admission:
    def __init__(self, vault: Vault, ledger: Ledger, registers: Registers) -> None:
        self._vault, self._ledger, self._registers = vault, ledger, registers

    def earlier(self, kind: Kind, request: SessionRequest, caller: Caller) -> SessionRecord | None:
        """The session that this very request began before."""
        record = self._ledger.find(request.reference)
        if record and record.request_digest != self._ledger.request_digest(kind, request, caller):
            cause = f"The reference {request.reference!r} belongs to another request"
            raise Refused(Code.REFERENCE_REUSED, cause, "Use a new reference for each request.")
        return record

    def admit(
        self, kind: Kind, request: SessionRequest, caller: Caller, activity: str | None
    ) -> tuple[SessionRecord, Register]:
        """The stored record, and the register that holds its client. The desk must be free."""
        client, template_ids = self._client_of(request)
        register = self._registers.of(client)
        record = SessionRecord(
            reference=checked_name(request.reference, "reference"),
            kind=kind,
            client=client,
            at_centre=register.remote,
            template_ids=template_ids,
            activity=activity,
            requested_by=caller.name,
            channel=caller.channel,
            started_at=wall_time().isoformat(timespec="seconds"),
            request_digest=self._ledger.request_digest(kind, request, caller),
        )
        with self._vault.transaction():
            self._ledger.abandon_leftovers()
            self._ledger.put(record)
        return record, register

    def enrolled(self, client: str) -> ClientStatus:
        if found := self._registers.of(client).status(client):
            return found
        raise Refused(Code.UNKNOWN_CLIENT, f"No client is enrolled as {client!r}", "Check the name, or enrol them.")

    def _client_of(self, request: SessionRequest) -> tuple[str | None, frozenset[str]]:
        """Their name and, for a verification, what it is judged against."""
        if isinstance(request, TriggerRequest):
            return None, frozenset()
        if isinstance(request, VerifyRequest):
            with suppress(CentreUnreachable):  # the session then ends in a referral that says so
                found = self.enrolled(request.client)
                return found.name, found.template_ids
        elif request.mode != "new":
            self.enrolled(request.client)
        elif self._registers.of(request.client).status(request.client):
            cause = f"{request.client!r} is already enrolled"
            raise Refused(Code.ALREADY_ENROLLED, cause, 'Use the mode "add" or "replace".')
        return checked_name(request.client), frozenset()

"""The one door to a running station. The screens, HTTP and MQTT all come through it, from any thread."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Self, TypeAlias

from biostation.core.clock import wall_time
from biostation.core.errors import VaultError
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.conduct import Conduct, Storing
from biostation.edge.sessions.ledger import Ledger, unknown_reference
from biostation.edge.sessions.messages import (
    Caller,
    Code,
    DeskState,
    Ending,
    EnrolmentStatus,
    EnrolRequest,
    Kind,
    Refused,
    Scope,
    SessionRecord,
    SessionView,
    TriggerRequest,
    Verdict,
    VerifyRequest,
)
from biostation.edge.sessions.session import Session
from biostation.edge.sessions.turns import Turns, described
from biostation.edge.sessions.upkeep import Upkeep
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.desk_lock import desk_held, name_holder
from biostation.edge.station.health import DeviceHealth, DeviceState
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.vault import ClientSummary, UnknownClient, checked_name
from biostation.edge.verifier.decision import Reason
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import CentreUnreachable, ClientStatus, Register
from biostation.edge.verifier.vault_register import Registers, VaultRegister

log = logging.getLogger(__name__)

RESULT_SHOWN_S = 8.0
MOST_TRAITS = 100
STUCK_AFTER_S = 60.0
SERVICE = "the running service"

Listener: TypeAlias = Callable[[SessionRecord | None], None]
"""Told of any change at the desk, with the record if a session has just been decided or ruled on. It must be quick."""


class Reception:
    """Requests raise `Refused` with a code, another InputError for a bad value, or any other error for a fault."""

    def __init__(
        self,
        home: Home,
        models: ModelStore,
        desk: SupervisedDesk,
        person: Attendant | None = None,
        centre: Register | None = None,
    ) -> None:
        self.home, self.desk = home, desk
        self._registers = Registers(VaultRegister(home, models), centre)
        self.accounts = Accounts(home.vault)
        self._ledger = Ledger(home, centre)
        self.outbox, self.signer = self._ledger.outbox, self._ledger.signer
        self._models, self._person = models, person or Attendant()
        self._switches = home.vault.shelf("switches")
        self._switched_off = frozenset(each["trait"] for each in self._switches.oldest(MOST_TRAITS))
        self._listed: tuple[int | None, list[ClientSummary]] = None, []
        self._listeners: list[Listener] = []
        self._turns = Turns()
        self._upkeep = Upkeep(home.vault, desk, self.outbox, self._turns, self._changed)
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        self._resources.enter_context(desk_held(self.home.folder, SERVICE))
        with suppress(VaultError):  # on a full disk the station still starts, and says what is wrong
            self._ledger.abandon_leftovers()
        self._resources.enter_context(self._upkeep)
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self._turns.close()

    def subscribe(self, listener: Listener) -> None:
        self._listeners.append(listener)

    def if_free(self, chore: Callable[[], None]) -> None:
        """Do it now unless a session runs. None begins meanwhile."""
        self._turns.if_free(chore)

    def alive(self) -> bool:
        """For the watchdog: false if the upkeep or a session has hung."""
        stuck = self._turns.latest is not None and self._turns.latest.is_stuck(STUCK_AFTER_S)
        return time.monotonic() - self._upkeep.last_round_s < STUCK_AFTER_S and not stuck

    def verify(self, request: VerifyRequest, caller: Caller) -> SessionView:
        """Like `enrol` and `trigger`, it returns at once, and the same request again gives the same session."""
        caller.require(Scope.VERIFY)
        activity = request.activity or self.home.config.default_activity
        self.home.config.activity(activity)
        return self._start(Kind.VERIFY, request, caller, activity, lambda conduct: conduct.verification(request))

    def enrol(self, request: EnrolRequest, caller: Caller) -> SessionView:
        caller.require(Scope.ENROL)
        if request.mode == "replace":
            caller.require(Scope.ERASE)
        self.desk.choose(request.traits)
        operator = checked_name(request.operator or caller.name, "operator")
        return self._start(Kind.ENROL, request, caller, None, lambda conduct: conduct.enrolment(request, operator))

    def trigger(self, request: TriggerRequest, caller: Caller) -> SessionView:
        caller.require(Scope.DEVICES)
        self.desk.choose([request.trait])
        return self._start(Kind.TRIGGER, request, caller, None, lambda conduct: conduct.test_capture(request))

    def cancel(self, reference: str, caller: Caller) -> SessionView:
        """A session that was decided first keeps its result."""
        reference = self.session(reference, caller).reference  # as it is stored
        self._turns.stop(Ending.CANCELLED, lambda running: running.reference == reference)
        return self.session(reference, caller)

    def session(self, reference: str, caller: Caller) -> SessionView:
        record = self._ledger.find(reference)
        if record is None or (record.requested_by != caller.name and Scope.REVIEW not in caller.scopes):
            raise unknown_reference(reference)
        return record.view()

    def enrolment_status(self, client: str, caller: Caller) -> EnrolmentStatus:
        caller.require(Scope.ENROL if Scope.ENROL in caller.scopes else Scope.VERIFY)
        if (found := self._registers.of(client).status(client)) is None:
            return EnrolmentStatus(client=client, enrolled=False)
        return EnrolmentStatus(client=found.name, enrolled=True, traits=found.traits, locked_out=found.locked_out)

    def clients(self, caller: Caller) -> list[ClientSummary]:
        caller.require(Scope.REVIEW)
        if (version := self.home.vault.gallery_version()) != self._listed[0]:  # a search asks at every keystroke
            self._listed = version, self.home.vault.clients()
        return list(self._listed[1])

    def history(self, caller: Caller, count: int = 50) -> list[SessionRecord]:
        """Newest first, with each trait's evidence."""
        caller.require(Scope.REVIEW)
        return self._ledger.newest(count)

    def referrals(self, caller: Caller, count: int = 50) -> list[SessionRecord]:
        """Those that await a ruling, newest first."""
        caller.require(Scope.REVIEW)
        return self._ledger.newest(count, "referred")

    def rule(self, reference: str, caller: Caller, *, approve: bool, note: str | None = None) -> SessionView:
        caller.require(Scope.RULE)
        record = self._ledger.rule(reference, approve, note, caller)
        if approve and record.client:
            with suppress(CentreUnreachable, UnknownClient):  # the approval stands, and so does a lock-out
                register = self._registers.of(record.client)
                if record.at_centre:
                    register.unlock(record.client, caller.name)
                if record.reason == Reason.SHADOW and record.decision:
                    register.vouch(record.client, record.decision["time"])
        self._changed(record)
        return record.view()

    def unlock(self, client: str, caller: Caller) -> None:
        caller.require(Scope.RULE)
        self._registers.of(client).unlock(self._enrolled(client).name, caller.name)

    def erase(self, client: str, caller: Caller) -> None:
        caller.require(Scope.ERASE)
        self._registers.of(client).erase(name := self._enrolled(client).name, caller.name)
        self._turns.stop(Ending.CLIENT_CHANGED, lambda running: running.client == name)

    def configure(self, trait: str, caller: Caller, *, enabled: bool) -> None:
        """A trait that is switched off is treated as unplugged, also after a restart: the bar stays where it is."""
        caller.require(Scope.DEVICES)
        trait = self.desk.drivers[self.desk.choose([trait])[0]].trait
        with self.home.vault.transaction():
            self._switches.remove(trait)
            if not enabled:
                self._switches.put(trait, {"trait": trait})
            self.home.vault.record_event("trait switched", details={"trait": trait, "on": enabled, "by": caller.name})
        self._switched_off = self._switched_off - {trait} if enabled else self._switched_off | {trait}
        self._changed()

    @property
    def switched_off(self) -> frozenset[str]:
        return self._switched_off

    def devices(self) -> list[DeviceHealth]:
        return list(self.desk.health().values())

    def state(self) -> DeskState:
        if (runner := self._turns.latest) is None:
            return DeskState()
        if runner.result is None:
            return runner.session.state()
        lingers = time.monotonic() - runner.ended_s < RESULT_SHOWN_S and not runner.session.stopped.is_set()
        return DeskState(
            session=runner.result.view() if lingers and runner.result.outcome != Verdict.ABANDONED else None
        )

    def _start(
        self,
        kind: Kind,
        request: VerifyRequest | EnrolRequest | TriggerRequest,
        caller: Caller,
        activity: str | None,
        work: Callable[[Conduct], AbstractContextManager[Storing]],
    ) -> SessionView:
        digest = self._ledger.request_digest(kind, request, caller)
        with self._turns.lock:
            if earlier := self._ledger.find(request.reference):
                if earlier.request_digest != digest:
                    cause = f"The reference {request.reference!r} belongs to another request"
                    raise Refused(Code.REFERENCE_REUSED, cause, "Use a new reference for each request.")
                return earlier.view()
            self._turns.require_free()
            client, template_ids = self._client_of(request)
            register = self._registers.of(client)
            with self.home.vault.transaction():
                self._ledger.abandon_leftovers()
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
                    request_digest=digest,
                )
                self._ledger.put(record)
            name_holder(self.home.folder, f"{SERVICE}, in {described(record)}")
            session = Session(record, self._person, self._changed)
            conduct = Conduct(self.home, self._models, self.desk, self._ledger, register, session, self._states)
            self._turns.begin(conduct, work, self._ended)
        self._changed()
        return record.view()

    def _client_of(self, request: VerifyRequest | EnrolRequest | TriggerRequest) -> tuple[str | None, frozenset[str]]:
        """Their name and, for a verification, what it is judged against."""
        if isinstance(request, TriggerRequest):
            return None, frozenset()
        if isinstance(request, VerifyRequest):
            with suppress(CentreUnreachable):  # the session then ends in a referral that says so
                found = self._enrolled(request.client)
                return found.name, found.template_ids
        elif request.mode != "new":
            self._enrolled(request.client)
        elif self._registers.of(request.client).status(request.client):
            cause = f"{request.client!r} is already enrolled"
            raise Refused(Code.ALREADY_ENROLLED, cause, 'Use the mode "add" or "replace".')
        return checked_name(request.client), frozenset()

    def _enrolled(self, client: str) -> ClientStatus:
        if found := self._registers.of(client).status(client):
            return found
        raise Refused(Code.UNKNOWN_CLIENT, f"No client is enrolled as {client!r}", "Check the name, or enrol them.")

    def _states(self) -> dict[str, DeviceState]:
        return {h.device: DeviceState.FAULTY if h.trait in self._switched_off else h.state for h in self.devices()}

    def _ended(self, record: SessionRecord) -> None:
        name_holder(self.home.folder, SERVICE)
        self._changed(record)

    def _changed(self, record: SessionRecord | None = None) -> None:
        for listener in self._listeners:
            try:
                listener(record)
            except Exception:
                log.exception("A listener failed")

"""The one door to a running station. The screens, HTTP and MQTT all come through it, from any thread."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Self, TypeAlias

from biostation.core.errors import VaultError
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.admission import Admission, SessionRequest
from biostation.edge.sessions.conduct import Conduct, Storing
from biostation.edge.sessions.ledger import Ledger, unknown_reference
from biostation.edge.sessions.messages import (
    Caller,
    DeskState,
    Ending,
    EnrolmentStatus,
    EnrolRequest,
    Kind,
    Scope,
    SessionRecord,
    SessionView,
    TriggerRequest,
    Verdict,
    VerifyRequest,
)
from biostation.edge.sessions.session import Session
from biostation.edge.sessions.switches import Switches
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
from biostation.edge.verifier.register import CentreUnreachable, Register
from biostation.edge.verifier.vault_register import Registers, VaultRegister

log = logging.getLogger(__name__)

RESULT_SHOWN_S = 8.0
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
        self._admission = Admission(home.vault, self._ledger, self._registers)
        self._switches = Switches(home.vault)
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
        self._registers.of(client).unlock(self._admission.enrolled(client).name, caller.name)

    def erase(self, client: str, caller: Caller) -> None:
        caller.require(Scope.ERASE)
        self._registers.of(client).erase(name := self._admission.enrolled(client).name, caller.name)
        self._turns.stop(Ending.CLIENT_CHANGED, lambda running: running.client == name)

    def configure(self, trait: str, caller: Caller, *, enabled: bool) -> None:
        """A trait that is switched off is treated as unplugged, also after a restart: the bar stays where it is."""
        caller.require(Scope.DEVICES)
        self._switches.turn(self.desk.drivers[self.desk.choose([trait])[0]].trait, caller.name, on=enabled)
        self._changed()

    @property
    def switched_off(self) -> frozenset[str]:
        return self._switches.off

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
        request: SessionRequest,
        caller: Caller,
        activity: str | None,
        work: Callable[[Conduct], AbstractContextManager[Storing]],
    ) -> SessionView:
        with self._turns.lock:
            if earlier := self._admission.earlier(kind, request, caller):
                return earlier.view()
            self._turns.require_free()
            record, register = self._admission.admit(kind, request, caller, activity)
            name_holder(self.home.folder, f"{SERVICE}, in {described(record)}")
            session = Session(record, self._person, self._changed)
            conduct = Conduct(self.home, self._models, self.desk, self._ledger, register, session, self._states)
            self._turns.begin(conduct, work, self._ended)
        self._changed()
        return record.view()

    def _states(self) -> dict[str, DeviceState]:
        return {h.device: DeviceState.FAULTY if h.trait in self._switches.off else h.state for h in self.devices()}

    def _ended(self, record: SessionRecord) -> None:
        name_holder(self.home.folder, SERVICE)
        self._changed(record)

    def _changed(self, record: SessionRecord | None = None) -> None:
        for listener in self._listeners:
            try:
                listener(record)
            except Exception:
                log.exception("A listener failed")

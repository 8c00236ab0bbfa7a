"""The centre as a station's register."""

import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

from biostation.central import messages
from biostation.central.credential import Credential
from biostation.central.link.backlog import Backlog
from biostation.central.link.line import Line
from biostation.core.errors import BiostationError, InputError, VaultError
from biostation.core.settings.central import CentralLinkSettings
from biostation.edge.vault import ClientRecord, EnrolMode, checked_name
from biostation.edge.verifier.decision import Decision, Reason
from biostation.edge.verifier.enrolment import Enrolment, EnrolmentOrder
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.policy import Claim
from biostation.edge.verifier.probe import Probe
from biostation.edge.verifier.register import Brief, CentreUnreachable, ClientStatus, Glance, Summons, Testimony
from biostation.edge.verifier.verification import referral

SHELF, CREDENTIAL = "centre", "credential"


class CentreRegister:
    remote = True

    def __init__(self, home: Home, settings: CentralLinkSettings) -> None:
        if (stored := home.vault.shelf(SHELF).get(CREDENTIAL)) is None:
            cause = "station.toml has a [central] table, but this station has not joined a centre"
            raise InputError(cause, "Run `biostation central join FILE`, or remove the table.")
        self.home = home
        self.credential = Credential.model_validate(stored)
        self.line = Line(self.credential, settings)
        self.backlog = Backlog(home.vault)

    def close(self) -> None:
        """A command leaves what it can with the centre. A running service delivers the rest."""
        if self.line.connected:
            with suppress(BiostationError):
                self.backlog.deliver(self.line)
        self.line.close()

    def transaction(self) -> AbstractContextManager[None]:
        return nullcontext()  # the station's vault must not stay locked while the network is waited for

    def status(self, client: str) -> ClientStatus | None:
        return self.line.call(messages.AskStatus(client))

    def begin(self, summons: Summons) -> "CentreTrial":
        return CentreTrial(self, summons)

    def check_enrolment(self, client: str, mode: EnrolMode) -> None:
        self.line.call(messages.CheckEnrolment(client, mode))

    def prepare(self, order: EnrolmentOrder) -> Callable[[], Enrolment]:
        return partial(self.line.call, messages.Enrol(_new_identity(), order))

    def note(self, event: str, client: str | None, details: Mapping[str, object]) -> None:
        self.backlog.add(event, client, details)

    def vouch(self, client: str, decided_at: str) -> None:
        self.backlog.add(messages.VOUCHED, client, {"decided_at": decided_at})

    def client(self, name: str) -> ClientRecord:
        return self.line.call(messages.AskRecord(name))

    def export(self, client: str) -> tuple[ClientRecord, messages.Records]:
        return self.line.call(messages.Export(client))

    def unlock(self, client: str, operator: str) -> None:
        self.line.call(messages.Change(_new_identity(), "unlock", client, operator))

    def erase(self, client: str, operator: str) -> None:
        self.line.call(messages.Change(_new_identity(), "erase", client, operator))
        self.backlog.forget(client)

    def give_consent(self, client: str, purposes: Collection[str], operator: str) -> None:
        self.line.call(messages.Change(_new_identity(), "consent", client, operator, purposes=tuple(purposes)))

    def withdraw(
        self, client: str, operator: str, traits: Collection[str] = (), purposes: Collection[str] = ()
    ) -> None:
        self.line.call(messages.Change(_new_identity(), "withdraw", client, operator, tuple(traits), tuple(purposes)))

    def revert(self, client: str, operator: str, trait: str | None = None) -> int:
        return (
            self.line.call(messages.Change(_new_identity(), "revert", client, operator, (trait,) if trait else ())) or 0
        )


class CentreTrial:
    """Once the centre has failed to answer, the trial can only end in a referral, of which the centre hears later."""

    def __init__(self, register: CentreRegister, summons: Summons) -> None:
        self.id = _new_identity()
        self._line, self._backlog = register.line, register.backlog
        self._failure: CentreUnreachable | None = None
        try:
            begun = self._line.call(messages.Begin(self.id, summons))
            self.brief, self._ticket = begun.brief, begun.ticket
        except CentreUnreachable as failure:
            self.brief, self._failure = Brief(_own_claim(register.home, summons)), failure

    def look(self, news: Sequence[Testimony]) -> Glance:
        if not self._failure:
            try:
                looked = self._line.call(messages.Look(self._ticket, list(news)))
                self._ticket = looked.ticket
                return looked.glance
            except CentreUnreachable as failure:
                self._failure = failure
        return Glance(frozenset(), ask_more=False)

    def conclude(self, news: Sequence[Testimony], renewals: Sequence[Probe] = ()) -> Decision:
        if not self._failure:
            try:
                return self._line.call(messages.Conclude(self._ticket, list(news), list(renewals)))
            except CentreUnreachable as failure:
                self._failure = failure
            except VaultError:  # the caller refers
                self._note_unanswered()
                raise
        self._note_unanswered()
        return referral(self.brief.claim, Reason.CENTRE_UNREACHABLE, str(self._failure))

    def _note_unanswered(self) -> None:
        claim = self.brief.claim
        self._backlog.add("unanswered", claim.client, {"activity": claim.activity_name}, self.id)


def _own_claim(home: Home, summons: Summons) -> Claim:
    """Only to describe a referral. An activity may be known to the centre alone."""
    config = home.config
    name, activity = summons.activity or config.default_activity, config.activity(config.default_activity)
    with suppress(InputError):
        activity = config.activity(name)
    return Claim(checked_name(summons.client), name, activity, config.fusion, test=not home.vault.live)


def _new_identity() -> str:
    return secrets.token_hex(16)

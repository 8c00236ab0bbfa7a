"""Verifications across messages and workers.

No worker remembers a trial. Its state goes back to the station as a sealed ticket, and each step of a trial is taken
once, so an old ticket gives only the answer that it gave before.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from biostation.central.codec import decode, encode
from biostation.central.messages import AuditRecord, Begin, Begun, Conclude, Look, Looked
from biostation.central.once import once
from biostation.core.clock import wall_time
from biostation.core.errors import InputError
from biostation.edge.verifier.decision import Reason
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import Claim
from biostation.edge.verifier.register import Summons
from biostation.edge.verifier.trial import Minutes, VaultTrial
from biostation.edge.verifier.verification import referral

TICKET_VERSION = 1
TICKET_LIFETIME_S = 3600  # the longest session


@dataclass(frozen=True)
class Ticket:
    trial: str
    begun_at_s: float
    step: int
    summons: Summons
    minutes: Minutes


class Trials:
    """Methods return the encoded answer. `on_outcome` hears the station and reason of each trial that has ended."""

    def __init__(self, home: Home, models: ModelStore, on_outcome: Callable[[str, Reason], None]) -> None:
        self._home, self._vault, self._models, self._on_outcome = home, home.vault, models, on_outcome
        self._key = home.vault.secret("tickets")

    def begin_all(self, asked: Sequence[tuple[str, Begin]]) -> list[bytes]:
        """On one read. A brief decides nothing: each later step reads the client again."""
        with self._vault.hoping([request.summons.client for _, request in asked], write=False):
            return [self.begin(station, request) for station, request in asked]

    def step_all(self, asked: Sequence[tuple[str, Look | Conclude]]) -> list[bytes]:
        """In one transaction. If any fails, or has been taken before, it raises and none is taken."""
        steps = [(station, self._open(station, request.ticket), request) for station, request in asked]
        with self._vault.hoping([ticket.summons.client for _, ticket, _ in steps], write=True):
            return [self._step(*each) for each in steps]

    def begin(self, station: str, request: Begin) -> bytes:
        at_desk = request.summons.at_desk or self._vault.live  # no station can opt out of the lock-out
        summons = replace(request.summons, station=station, at_desk=at_desk)
        trial = VaultTrial(self._home, self._models, summons, scores=False)
        ticket = Ticket(request.trial, wall_time().timestamp(), 0, summons, trial.minutes)
        return encode(Begun(trial.brief, self._seal(station, ticket)))

    def step(self, station: str, request: Look | Conclude) -> bytes:
        return self._step(station, self._open(station, request.ticket), request)

    def close_unanswered(self, station: str, record: AuditRecord, client: str) -> bool:
        """The station's referral becomes the trial's outcome. False if the centre had decided first."""
        config = self._home.config
        activity = str(record.details.get("activity"))
        claim = Claim(client, activity, config.activity(config.default_activity), config.fusion, not self._vault.live)
        decision = replace(referral(claim, Reason.CENTRE_UNREACHABLE, "The station had no answer."), time=record.at)

        def record_referral() -> bytes:
            told = {name: getattr(decision, name) for name in ("outcome", "reason", "explanation", "activity", "time")}
            self._vault.record_decision(client, told | {"station": station}, ())
            return encode(decision)

        return once(self._vault, (station, record.trial, "outcome"), record_referral, client).fresh

    def _step(self, station: str, ticket: Ticket, request: Look | Conclude) -> bytes:
        if isinstance(request, Look):
            return self._look(station, ticket, request)
        return self._conclude(station, ticket, request)

    def _look(self, station: str, ticket: Ticket, request: Look) -> bytes:
        if not ticket.summons.adaptive:
            raise InputError("Only an adaptive session may look at the evidence", "Conclude the verification.")

        def look() -> bytes:
            trial = self._resume(ticket)
            glance = trial.look(request.news)
            details = {"station": station, "traits": sorted(glance.scored), "failed": trial.minutes.charged}
            self._vault.record_event("look", ticket.summons.client, details)
            return encode(
                Looked(glance, self._seal(station, replace(ticket, step=ticket.step + 1, minutes=trial.minutes)))
            )

        return once(self._vault, (station, ticket.trial, ticket.step), look, ticket.summons.client).answer

    def _conclude(self, station: str, ticket: Ticket, request: Conclude) -> bytes:
        def conclude() -> bytes:
            decision = self._resume(ticket).conclude(request.news, request.renewals)
            self._vault.after_commit(lambda _: self._on_outcome(station, decision.reason))
            return encode(decision)

        return once(self._vault, (station, ticket.trial, "outcome"), conclude, ticket.summons.client).answer

    def _resume(self, ticket: Ticket) -> VaultTrial:
        """On a copy of the minutes, since a transaction may be run again."""
        minutes = replace(ticket.minutes, heard=dict(ticket.minutes.heard))
        return VaultTrial(self._home, self._models, ticket.summons, minutes)

    def _seal(self, station: str, ticket: Ticket) -> bytes:
        return self._key.seal(encode(ticket), TICKET_VERSION, station)

    def _open(self, station: str, sealed: bytes) -> Ticket:
        ticket: Ticket = decode(Ticket, self._key.unseal(sealed, TICKET_VERSION, station, what="The trial's ticket"))
        if wall_time().timestamp() - ticket.begun_at_s > TICKET_LIFETIME_S:
            raise InputError("The verification began too long ago", "Start again.")
        return ticket

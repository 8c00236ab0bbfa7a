"""What a station asks of the place where a client's templates are: its own vault, or the centre.

Features go in and decisions come out. No template passes either way.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from biostation.core.errors import BiostationError, InputError
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.vault import EnrolMode, Standing
from biostation.edge.verifier.decision import Decision, TraitResult
from biostation.edge.verifier.enrolment import Enrolment, EnrolmentOrder
from biostation.edge.verifier.policy import Claim
from biostation.edge.verifier.probe import Probe

LOOKS = 3  # at the evidence in one session; each is held to this share of the activity's target

Testimony: TypeAlias = Probe | TraitResult
"""A trait's features, or the reason why there are none."""


class ClientChanged(InputError):
    """The client was erased or enrolled afresh while they were being verified."""


class CentreUnreachable(BiostationError):
    """The centre did not answer in time, or will not serve this station."""


@dataclass(frozen=True)
class Summons:
    """Who claims to be whom, for what, and at which sensors."""

    client: str
    activity: str | None
    sensors: frozenset[tuple[str, str]]  # trait and device model, of every device, working or not, or of every file
    at_desk: bool  # the failures of files lock nobody out
    adaptive: bool = False  # the station will look at the evidence as it comes, and may ask for more
    station: str | None = None  # filled in by the centre, for the client's history


@dataclass(frozen=True)
class Held:
    """What a station may know of a template."""

    trait: str
    model_id: str
    device_model: str
    of_a_unit: bool  # that keeps the real template itself
    calibrations: Mapping[str, Calibration]  # the largest for each device model of the summons that has one
    adaptable: bool = False  # a flawless sample's features are wanted among the renewals


@dataclass(frozen=True)
class Brief:
    claim: Claim
    held: tuple[Held, ...] = ()  # newest first
    standing: Standing = field(default_factory=Standing)
    slots: Mapping[str, int] = field(default_factory=dict)
    shadow: bool = False  # staff will decide
    gathering: bool = False  # and the client lets their scores be kept to calibrate on


@dataclass(frozen=True)
class Glance:
    """All that a look tells. It holds no score, and does not say whether the claim stands well or badly."""

    scored: frozenset[str]
    ask_more: bool


@dataclass(frozen=True)
class ClientStatus:
    name: str
    traits: tuple[str, ...]
    template_ids: frozenset[str]  # any erasure or replacement changes them
    locked_out: bool


class Trial(Protocol):
    """One claim. Each trait is scored once, so `news` is only what the trial has not heard yet."""

    @property
    def brief(self) -> Brief: ...

    def look(self, news: Sequence[Testimony]) -> Glance:
        """A look that goes badly counts as a failure at once, or an impostor would walk away when asked for more."""

    def conclude(self, news: Sequence[Testimony], renewals: Sequence[Probe] = ()) -> Decision:
        """Decide and store. `renewals` are features of the same samples to make new templates of."""


class Register(Protocol):
    remote: bool

    def transaction(self) -> AbstractContextManager[None]:
        """Joins what is stored here to the station's own records, as far as that can be done."""

    def status(self, client: str) -> ClientStatus | None: ...

    def begin(self, summons: Summons) -> Trial: ...

    def check_enrolment(self, client: str, mode: EnrolMode) -> None: ...

    def prepare(self, order: EnrolmentOrder) -> Callable[[], Enrolment]:
        """Nothing is stored until the result is called."""

    def unlock(self, client: str, operator: str) -> None: ...

    def vouch(self, client: str, decided_at: str) -> None:
        """Staff know that the visitor was the client, so what shadow mode gathered then may be used."""

    def erase(self, client: str, operator: str) -> None: ...

    def note(self, event: str, client: str | None, details: Mapping[str, object]) -> None:
        """Add to the audit trail. It never waits for a network."""

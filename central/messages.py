"""What stations ask of the centre, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

from pydantic import Field

from biostation.edge.vault import ClientRecord, EnrolMode
from biostation.edge.verifier.decision import Decision
from biostation.edge.verifier.enrolment import Enrolment, EnrolmentOrder
from biostation.edge.verifier.probe import Probe
from biostation.edge.verifier.register import Brief, ClientStatus, Glance, Summons, Testimony

MOST_TRAITS = 32
MOST_RECORDS = 50  # in one delivery
VOUCHED = "vouched for"  # the one event of a station's that the centre acts on

Answer = TypeVar("Answer")
Identity: TypeAlias = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
"""Chosen by the station. However often a request with one identity is sent, it is carried out once."""
Word: TypeAlias = Annotated[str, Field(pattern=r"^[ -~]{1,40}$")]
Records: TypeAlias = dict[str, list[Mapping[str, Any]]]  # by purpose
News: TypeAlias = Annotated[list[Testimony], Field(max_length=MOST_TRAITS)]


class Request(Generic[Answer]):
    answer: ClassVar[Any] = None  # the type of `Answer`
    patience: ClassVar[int] = 1  # how many times the usual wait it is given


@dataclass(frozen=True)
class Begun:
    brief: Brief
    ticket: bytes


@dataclass(frozen=True)
class Begin(Request[Begun]):
    answer = Begun
    trial: Identity
    summons: Summons


@dataclass(frozen=True)
class Looked:
    glance: Glance
    ticket: bytes


@dataclass(frozen=True)
class Look(Request[Looked]):
    answer = Looked
    ticket: bytes
    news: News


@dataclass(frozen=True)
class Conclude(Request[Decision]):
    answer = Decision
    ticket: bytes
    news: News
    renewals: Annotated[list[Probe], Field(max_length=MOST_TRAITS)]


@dataclass(frozen=True)
class AskStatus(Request[ClientStatus | None]):
    answer = ClientStatus | None
    client: str


@dataclass(frozen=True)
class AskRecord(Request[ClientRecord]):
    answer = ClientRecord
    client: str


@dataclass(frozen=True)
class Export(Request[tuple[ClientRecord, Records]]):
    """All but the templates."""

    answer = tuple[ClientRecord, Records]
    client: str


@dataclass(frozen=True)
class CheckEnrolment(Request[None]):
    client: str
    mode: EnrolMode


@dataclass(frozen=True)
class Enrol(Request[Enrolment]):
    answer = Enrolment
    patience = 4
    id: Identity
    order: EnrolmentOrder


@dataclass(frozen=True)
class Change(Request[int | None]):
    """A client's right, or an assistant's. `revert` answers with the number of templates that it dropped."""

    answer = int | None
    id: Identity
    action: Literal["unlock", "erase", "consent", "withdraw", "revert"]
    client: str
    operator: str
    traits: tuple[str, ...] = ()
    purposes: tuple[str, ...] = ()


@dataclass(frozen=True)
class AuditRecord:
    id: Identity
    at: str
    event: str
    client: str | None
    details: dict[str, Any]
    trial: Identity | None = None  # that the station ended with a referral, for want of an answer


@dataclass(frozen=True)
class Deliver(Request[dict[str, str | None]]):
    """The answer gives each client's handle, under which their erasure will be announced, or None if it is past."""

    answer = dict[str, str | None]
    records: Annotated[list[AuditRecord], Field(max_length=MOST_RECORDS)]


@dataclass(frozen=True)
class Report:
    """A station's word on itself. Nothing in it names a client."""

    release: Word
    status: Word
    problems: tuple[str, ...] = ()
    devices: Mapping[str, str] = field(default_factory=dict)  # and the state of each
    calibrated_at_s: Mapping[str, int | None] = field(default_factory=dict)  # of each device that needs it
    models: tuple[str, ...] = ()  # that it would enrol with


@dataclass(frozen=True)
class Bulletin:
    other_models: tuple[str, ...]  # a sentence on each of the station's that is not the centre's
    erased: list[str]  # handles
    erasures_seen: int


@dataclass(frozen=True)
class Heartbeat(Request[Bulletin]):
    answer = Bulletin
    report: Report
    erasures_seen: int


REQUESTS: dict[str, type[Request[Any]]] = {kind.__name__: kind for kind in Request.__subclasses__()}

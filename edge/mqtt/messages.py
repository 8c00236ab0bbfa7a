"""The JSON on each topic."""

from typing import Annotated, Literal, TypeAlias

from pydantic import AwareDatetime, Field, RootModel

from biostation.core.validation import Strict
from biostation.edge.sessions.messages import (
    Code,
    EnrolmentStatus,
    EnrolRequest,
    Kind,
    Name,
    Reference,
    SessionView,
    Step,
    TriggerRequest,
    VerifyRequest,
)
from biostation.edge.station.health import DeviceHealth

MOST_ACKNOWLEDGED = 256

Identity = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]{1,64}$")]


class ByReference(Strict):
    reference: Reference


class ByClient(Strict):
    client: Name


class Switch(Strict):
    trait: Name
    enabled: Annotated[bool, Field(strict=True)]


class Receipt(Strict):
    """The outbox messages that the receiver has stored. With none, it asks for those that wait to be sent again."""

    ids: Annotated[tuple[Identity, ...], Field(max_length=MOST_ACKNOWLEDGED)]


class Heading(Strict):
    version: Literal[1]
    id: Annotated[Identity, Field(description="New for each command. The reply repeats it")]
    expires_at: AwareDatetime


class Verify(Heading):
    command: Literal["verify"]
    request: VerifyRequest


class Enrol(Heading):
    command: Literal["enrol"]
    request: EnrolRequest


class Trigger(Heading):
    command: Literal["trigger"]
    request: TriggerRequest


class Cancel(Heading):
    command: Literal["cancel"]
    request: ByReference


class Configure(Heading):
    command: Literal["configure"]
    request: Switch


class GetResult(Heading):
    command: Literal["result"]
    request: ByReference


class GetEnrolmentStatus(Heading):
    command: Literal["enrolment_status"]
    request: ByClient


class Acknowledge(Heading):
    command: Literal["acknowledge"]
    request: Receipt


Change: TypeAlias = Verify | Enrol | Trigger | Cancel | Configure
"""The commands that could change something again if they were repeated."""

AnyCommand: TypeAlias = Change | GetResult | GetEnrolmentStatus | Acknowledge


class Command(RootModel[Annotated[AnyCommand, Field(discriminator="command")]]):
    """On commands/ACCOUNT, after a line that holds its HMAC."""


class TraitStatus(Strict):
    """Retained on traits/TRAIT/status."""

    version: Literal[1] = 1
    trait: str
    enabled: bool
    devices: tuple[DeviceHealth, ...]


class Problem(Strict):
    code: Code
    cause: str
    remedy: str


class Reply(Strict):
    """On replies/ACCOUNT. Of the fields after `id`, exactly one is not null."""

    version: Literal[1] = 1
    id: Annotated[str | None, Field(description="The command's. Null for a session's end and for a ruling")] = None
    error: Problem | None = None
    session: SessionView | None = None
    enrolment: EnrolmentStatus | None = None
    status: TraitStatus | None = None
    acknowledged: int | None = None


class Event(Strict):
    """On events/ACCOUNT, at each step of a session that the account began. It does not name the client."""

    version: Literal[1] = 1
    reference: str
    kind: Kind
    steps: tuple[Step, ...]


class Health(Strict):
    """Retained on health. In the last will, and after an orderly stop, the fields after `online` are null."""

    version: Literal[1] = 1
    station: str
    test: bool
    online: bool
    busy: bool | None = None
    outbox: Annotated[int | None, Field(description="Messages that await an acknowledgement")] = None
    time: Annotated[AwareDatetime | None, Field(description="By the station's clock")] = None
    clock_synchronised: bool | None = None

"""What callers ask of the station and what it answers: the same over MQTT, HTTP and Python."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field

from biostation.core.errors import InputError
from biostation.core.validation import Strict

Name = Annotated[str, Field(min_length=1, max_length=128)]
Reference = Annotated[str, Field(min_length=1, max_length=128, description="The caller's own, unique for each request")]


class Scope(StrEnum):
    VERIFY = "verify"  # start and cancel verifications, and read one's own results and a client's enrolment status
    ENROL = "enrol"
    RULE = "rule"  # rule on referrals, and lift a lock-out
    REVIEW = "review"  # read everyone's sessions, with each trait's evidence, and cancel them
    ERASE = "erase"
    DEVICES = "devices"  # switch traits on and off, and trigger test captures
    RECEIVE = "receive"  # acknowledge the outbox


class Caller(Strict):
    """An operator or an application, once it has been authenticated."""

    name: str
    channel: Literal["screen", "http", "mqtt", "python"]
    scopes: frozenset[Scope]

    def require(self, scope: Scope) -> None:
        if scope not in self.scopes:
            raise Refused(Code.FORBIDDEN, f"{self.name} lacks the scope {scope}", "Use an account that has it.")


class Code(StrEnum):
    """Why a request was not taken up."""

    INVALID_REQUEST = "invalid_request"
    UNAUTHENTICATED = "unauthenticated"
    FORBIDDEN = "forbidden"
    EXPIRED = "expired"
    BUSY = "busy"
    UNKNOWN_CLIENT = "unknown_client"
    UNKNOWN_REFERENCE = "unknown_reference"
    REFERENCE_REUSED = "reference_reused"
    ALREADY_ENROLLED = "already_enrolled"
    NOT_REFERRED = "not_referred"
    ALREADY_RULED = "already_ruled"
    STATION_FAULT = "station_fault"


class Refused(InputError):
    def __init__(self, code: Code, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.code = code


class VerifyRequest(Strict):
    reference: Reference
    client: Name
    activity: Name | None = None


class EnrolRequest(Strict):
    reference: Reference
    client: Name
    id_checked: Literal[True]
    consent: Literal[True]
    traits: Annotated[
        tuple[Name, ...], Field(min_length=1, max_length=32, description="Default: every trait that works")
    ] = ()
    mode: Literal["new", "add", "replace"] = "new"
    operator: Annotated[Name | None, Field(description="Who checked the ID. Default: the caller")] = None
    calibration_consent: Annotated[bool, Field(description="Their scores may be kept to calibrate on")] = False
    distinct: Annotated[bool, Field(description="They are no other client, whatever the duplicate check says")] = False


class TriggerRequest(Strict):
    """A test capture of one trait. Its quality is reported, and nothing is kept."""

    reference: Reference
    trait: Name


class Kind(StrEnum):
    VERIFY = "verify"
    ENROL = "enrol"
    TRIGGER = "trigger"
    RULING = "ruling"


class Verdict(StrEnum):
    ACCEPT = "accept"
    REFER = "refer"
    APPROVED = "approved"  # by the assistant, after a referral
    DECLINED = "declined"
    ENROLLED = "enrolled"
    CAPTURED = "captured"
    FAILED = "failed"
    ABANDONED = "abandoned"


class Ending(StrEnum):
    """The reasons that a session adds to those of a decision."""

    DONE = "done"
    RULED = "ruled"
    POOR_SAMPLE = "poor_sample"
    SPOOF_SUSPECTED = "spoof_suspected"
    DEVICE_FAULT = "device_fault"
    DUPLICATE = "duplicate"  # the person seems to be enrolled under another name
    REFUSED = "refused"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed_out"
    FACE_CHANGED = "face_changed"
    CLIENT_CHANGED = "client_changed"  # erased or enrolled afresh in mid-session
    RESTARTED = "restarted"
    STATION_FAULT = "station_fault"


class Result(Strict):
    """What the station signs. It holds no score."""

    version: Literal[1] = 1
    station: str
    test: bool  # from a test home: never good for real business
    kind: Kind
    reference: str
    client: str | None  # None for a trigger, and for anyone who is not enrolled, or no longer
    activity: str | None = None
    outcome: Verdict
    reason: str  # an `Ending`, or a decision's `Reason`
    traits: tuple[str, ...] = ()  # that were scored, enrolled or captured
    requested_by: str
    ruled_by: str | None = None
    decided_at: str  # ISO 8601, UTC
    expires_at: str
    clock_synchronised: bool  # if not, the two times may be wrong


class Signed(Strict):
    """Check `signature` over the UTF-8 bytes of `payload`, and only then parse it as a `Result`."""

    payload: str
    signature: str  # Ed25519, in base64
    key_id: str  # begins with "test-" or "live-"

    @property
    def result(self) -> Result:
        return Result.model_validate_json(self.payload)


class SessionView(Strict):
    """A session as its caller sees it."""

    reference: str
    kind: Kind
    client: str | None
    activity: str | None = None
    requested_by: str
    channel: str
    started_at: str
    state: Literal["running", "finished"] = "running"
    outcome: Verdict | None = None  # as in `signed`, for convenience
    reason: str | None = None
    explanation: str | None = None
    signed: Signed | None = None
    ruling: Signed | None = None


class SessionRecord(SessionView):
    """A session as it is stored, and as a reviewer sees it."""

    request_digest: str
    at_centre: bool = False  # the client is not in this station's own vault
    template_ids: frozenset[str] = frozenset()  # what a referral was judged against
    decision: dict[str, Any] | None = None  # the fields of a `Decision`, with each trait's evidence
    ruling_note: str | None = None

    def view(self) -> SessionView:
        return SessionView.model_validate(self.model_dump(include=set(SessionView.model_fields)))


class EnrolmentStatus(Strict):
    client: str
    enrolled: bool
    traits: tuple[str, ...] = ()
    locked_out: bool = False


class Step(Strict):
    """One trait of the running session."""

    trait: str
    device: str
    state: Literal["waiting", "wake", "asked", "done", "failed"] = "waiting"  # "wake": ask the person to wake the pen
    prompt: str | None = None
    hint: str | None = None
    number: int = 1
    total: int = 1


class DeskState(Strict):
    """What is going on at the desk. It is safe to show to the client."""

    session: SessionView | None = None  # the running one, or one that has only just been decided
    steps: tuple[Step, ...] = ()
    dot: tuple[float, float] | None = None  # the gaze dot now, in fractions of the screen from its top left


class OutboxMessage(Strict):
    """It is sent until it is acknowledged, so a receiver may see one `id` twice."""

    version: Literal[1] = 1
    id: str
    kind: Literal["decision", "health"]
    body: dict[str, Any]  # a `Signed`, or a `DeviceHealth`

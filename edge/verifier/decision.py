"""What goes into a verification, and what comes out."""

from dataclasses import dataclass
from enum import StrEnum

from biostation.core.errors import InputError
from biostation.core.samples import Sample

FILE_DEVICE = "file"


class Origin(StrEnum):
    LIVE = "live"
    SIMULATED = "simulated"
    FILE = "file"


def require_live(given: Origin, label: str) -> None:
    if given is not Origin.LIVE:
        raise InputError(
            f"{label}: a live home verifies only from its devices", "Use a test home for files and simulators."
        )


def uncalibrated(device_model: str) -> str:
    return f"There is no calibration or configured error rate for {device_model!r}."


@dataclass(frozen=True)
class Presentation:
    """One sample and where it came from."""

    trait: str
    sample: Sample
    label: str  # the file or the device, for messages
    origin: Origin = Origin.FILE
    device_model: str = FILE_DEVICE


class Outcome(StrEnum):
    ACCEPT = "accept"
    RETRY = "retry"
    REFER = "refer"


class Reason(StrEnum):
    MATCH = "match"
    POOR_SAMPLE = "poor_sample"
    NO_MATCH = "no_match"
    CONFLICT = "conflict"
    TOO_LITTLE_EVIDENCE = "too_little_evidence"
    UNSUPPORTED_TARGET = "unsupported_target"
    REPLAY = "replay"
    SPOOF_SUSPECTED = "spoof_suspected"
    INVALID_SCORE = "invalid_score"
    LOCKED_OUT = "locked_out"
    SHADOW = "shadow"
    NOT_STORED = "not_stored"
    CENTRE_UNREACHABLE = "centre_unreachable"


class Status(StrEnum):
    """What became of one trait."""

    SCORED = "scored"
    UNUSABLE = "unusable"
    DEVICE_FAULT = "device_fault"
    SET_ASIDE = "set_aside"
    NOT_ENROLLED = "not_enrolled"
    NOT_CALIBRATED = "not_calibrated"
    OTHER_MODEL = "other_model"  # the station and the template do not share a model
    SPOOF_SUSPECTED = "spoof_suspected"
    INVALID_SCORE = "invalid_score"
    REPLAY = "replay"


@dataclass(frozen=True)
class TraitResult:
    trait: str
    status: Status
    origin: Origin
    note: str | None = None  # a hint for the person, or why there is no evidence
    score: float | None = None
    quality: float | None = None
    evidence: float | None = None  # natural log odds; above 0 speaks for the claim
    model_id: str | None = None
    calibration: str | None = None  # the data that it was measured on


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: Reason
    explanation: str
    client: str
    activity: str
    target_fmr: float
    rule: str
    traits: tuple[TraitResult, ...]
    evidence: float | None
    threshold: float | None
    conflict: float | None
    lowest_fmr: float | None  # that these traits' calibrations support, assuming independence
    counts_as_failure: bool  # toward a lock-out; a broken device or an unusable sample alone does not
    test: bool  # made by a test home
    time: str  # ISO 8601, UTC

    @property
    def accepted(self) -> bool:
        return self.outcome is Outcome.ACCEPT

    @property
    def station_at_fault(self) -> bool:
        """True if it was the station that failed, not the person."""
        broken = any(result.status in (Status.DEVICE_FAULT, Status.OTHER_MODEL) for result in self.traits)
        short = self.reason in (Reason.TOO_LITTLE_EVIDENCE, Reason.UNSUPPORTED_TARGET)
        return self.reason in (Reason.NOT_STORED, Reason.CENTRE_UNREACHABLE) or (broken and short)

    def __bool__(self) -> bool:
        """So that `if station.verify(...)` cannot let a referral through."""
        return self.accepted

"""What goes into the vault and what comes out. Times are ISO 8601 text, in UTC."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from biostation.core.clock import wall_time
from biostation.core.samples import Arrays

Slot = tuple[str, int]  # a unit that keeps its own templates, and a place in it


def now() -> str:
    return wall_time().isoformat(timespec="seconds")


class EnrolMode(StrEnum):
    NEW = "new"
    ADD = "add"
    REPLACE = "replace"


class Purpose(StrEnum):
    """Uses beyond verification at the desk. Each needs its own consent."""

    CALIBRATION = "calibration"
    CONTINUOUS = "continuous"


@dataclass(frozen=True)
class StoredTemplate:
    trait: str
    model_id: str
    device_model: str
    arrays: Arrays
    adapted: bool = False  # made from later samples, and kept beside the enrolled one
    stored_at: str | None = field(default=None, compare=False)  # set when it is read from a vault
    quality: float = 1.0  # the mean of its samples'

    def __repr__(self) -> str:  # the arrays must not reach a log
        return f"StoredTemplate({self.trait!r}, {self.model_id!r}, {self.device_model!r}, ...)"


@dataclass(frozen=True)
class TemplateDescription:
    id: str
    trait: str
    model_id: str
    device_model: str
    stored_at: str
    adapted: bool
    quality: float

    def holding(self, arrays: Arrays) -> StoredTemplate:
        return StoredTemplate(
            self.trait, self.model_id, self.device_model, arrays, self.adapted, self.stored_at, self.quality
        )


@dataclass(frozen=True)
class Consent:
    traits: list[str]
    purposes: list[str]
    operator: str
    given_at: str


@dataclass(frozen=True)
class Withdrawal:
    traits: list[str]
    purposes: list[str]
    operator: str
    withdrawn_at: str


@dataclass(frozen=True)
class IdCheck:
    operator: str
    checked_at: str


@dataclass(frozen=True)
class Standing:
    """What a client's last visits mean for the next one."""

    failures: int = 0  # in a row
    poor_traits: list[str] = field(default_factory=list)  # that gave no usable sample last time


@dataclass(frozen=True)
class Snapshot:
    """All that a verification needs, from one moment."""

    handle: str
    name: str
    templates: list[StoredTemplate]  # newest first
    template_ids: set[str]  # of the enrolled templates: any erasure, withdrawal or replacement changes them
    standing: Standing
    purposes: set[str]
    slots: dict[str, int]
    decisions_today: int  # by the calendar, in UTC


@dataclass(frozen=True)
class GalleryEntry:
    handle: str  # the same for as long as the client is enrolled
    name: str | None  # None once they are erased
    templates: list[StoredTemplate]


@dataclass(frozen=True)
class AuditEntry:
    number: int
    at: str
    event: str
    details: dict[str, Any]


@dataclass(frozen=True)
class ClientSummary:
    name: str
    enrolled_at: str
    traits: list[str]


@dataclass(frozen=True)
class ClientRecord(ClientSummary):
    """All that is known of a client, but for the biometric data. Templates are newest first, the rest oldest first."""

    last_seen_at: str
    purposes: list[str]
    consents: list[Consent]
    withdrawals: list[Withdrawal]
    id_checks: list[IdCheck]
    templates: list[TemplateDescription]
    slots: list[Slot]
    standing: Standing
    fusion_profile: dict[str, Any] | None
    history: list[AuditEntry]

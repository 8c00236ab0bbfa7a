"""What one check found."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from biostation.calibration.report import Verdict
from biostation.core.errors import BiostationError
from biostation.core.validation import Strict

STATION = "station"


class Check(StrEnum):
    PRESENCE = "presence"
    PERMISSION = "permission"
    BUSY_PORT = "busy port"
    RESPONSE = "response"
    PROTOCOL = "protocol"
    BATTERY = "battery"
    LOSS = "loss"
    RATE = "rate"
    DRIFT = "clock drift"
    JITTER = "jitter"
    NATIVE_RATE = "native rate"
    FROZEN = "frozen signal"
    SATURATION = "saturation"
    NOISE = "room noise"
    LIGHT = "light"
    VIEW = "view"
    CALIBRATION = "calibration"
    THRESHOLDS = "thresholds"
    CONFIGURATION = "configuration"
    VAULT = "vault"
    MODELS = "models"
    BACKUP = "backup"
    DISK = "disk"
    CLOCK = "clock"
    BROKER = "broker"
    CERTIFICATE = "certificate"
    SERVICE = "service"


class Finding(Strict):
    subject: str  # a device's name, or a part of the station
    check: Check
    verdict: Verdict = Verdict.PASS
    measured: str = ""
    tolerance: str = ""
    cause: str | None = None
    remedy: str | None = None

    @property
    def raised(self) -> bool:
        return self.verdict in (Verdict.WARNING, Verdict.FAIL)

    def fails(self, cause: str, remedy: str, *, when: bool = True) -> Self:
        return self._raise(Verdict.FAIL, cause, remedy) if when else self

    def warns(self, cause: str, remedy: str, *, when: bool = True) -> Self:
        return self._raise(Verdict.WARNING, cause, remedy) if when else self

    def fails_with(self, error: BiostationError) -> Self:
        return self.fails(error.cause, error.remedy)

    def skipped(self, why: str) -> Self:
        return self.model_copy(update={"verdict": Verdict.SKIPPED, "measured": why, "cause": None, "remedy": None})

    def _raise(self, verdict: Verdict, cause: str, remedy: str) -> Self:
        """In a chain, the first that applies stands."""
        return self if self.raised else self.model_copy(update={"verdict": verdict, "cause": cause, "remedy": remedy})


def worst(findings: Iterable[Finding]) -> Verdict:
    verdicts = {finding.verdict for finding in findings}
    return next((each for each in (Verdict.FAIL, Verdict.WARNING) if each in verdicts), Verdict.PASS)

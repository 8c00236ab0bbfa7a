"""All that one examination found. As JSON it is the commissioning report's twin."""

from datetime import datetime
from typing import Literal

from biostation.calibration.diagnosis.finding import Finding
from biostation.calibration.diagnosis.survey import DeviceSurvey
from biostation.calibration.report import Verdict
from biostation.core.validation import Strict
from biostation.drivers.corrections import SensorCalibration


class Diagnosis(Strict):
    format: Literal[1] = 1
    station: str
    release: str
    made_at: datetime
    live: bool | None  # None if the vault cannot be opened
    verdict: Verdict
    findings: tuple[Finding, ...]
    devices: tuple[DeviceSurvey, ...]
    calibrations: dict[str, tuple[SensorCalibration, ...]]  # those in use, by device

    @property
    def passed(self) -> bool:
        return self.verdict is not Verdict.FAIL

    @property
    def raised(self) -> list[Finding]:
        """The failures, then the warnings."""
        raised = [finding for finding in self.findings if finding.raised]
        return sorted(raised, key=lambda finding: finding.verdict is not Verdict.FAIL)

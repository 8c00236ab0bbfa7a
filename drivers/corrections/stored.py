"""Gives a driver, as it opens, the calibrations that its very unit has in use."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biostation.core.samples import Sample
from biostation.drivers.corrections.record import Sensor, SensorCalibration
from biostation.drivers.corrections.store import CalibrationStore


@dataclass(frozen=True)
class CorrectionChain:
    calibrations: list[SensorCalibration]

    def apply(self, sample: Any) -> Sample:
        for calibration in self.calibrations:
            if calibration.correction:
                sample = calibration.correction.apply(sample)
        corrected: Sample = sample
        return corrected

    def to_json(self) -> str:
        wanted = {"format", "version", "made_at", "correction"}
        return json.dumps([calibration.model_dump(mode="json", include=wanted) for calibration in self.calibrations])


@dataclass(frozen=True)
class StoredCorrections:
    """A damaged calibration keeps the device from opening: to carry on uncorrected would be a silent error."""

    home: Path
    driver: str

    def __call__(self, device_model: str, serial_number: str | None) -> CorrectionChain | None:
        calibrations = CalibrationStore(self.home).in_use(Sensor(self.driver, serial_number)) if serial_number else []
        return CorrectionChain(calibrations) if calibrations else None

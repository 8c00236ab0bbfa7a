"""Rolls back and exports stored calibrations."""

from pathlib import Path

from biostation.calibration.sensors.exports import exported
from biostation.core.errors import InputError
from biostation.core.storage import write_atomically
from biostation.drivers.corrections import CalibrationStore, SensorCalibration
from biostation.workflows.calibrating.sensors import kind_for, on_loan


def roll_back(home: Path, name: str, kind: str | None = None, version: int | None = None) -> int | None:
    """The version that is in use afterwards, if any is."""
    chosen = kind_for(home, name, kind)
    with on_loan(home, name) as (_, sensor):
        return CalibrationStore(home).roll_back(sensor, chosen, version)


def export(calibration: SensorCalibration, path: Path) -> None:
    write_atomically(path, exported(calibration, path.suffix))


def export_in_use(home: Path, name: str, path: Path, kind: str | None = None) -> None:
    chosen = kind_for(home, name, kind)
    with on_loan(home, name) as (_, sensor):
        calibration = CalibrationStore(home).current(sensor, chosen)
    if calibration is None:
        raise InputError(f"{name} has no {chosen} calibration in use", f"Run `biostation calibrate {chosen}`.")
    export(calibration, path)

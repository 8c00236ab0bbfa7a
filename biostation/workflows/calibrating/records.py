"""Lists, rolls back and exports stored calibrations."""

from dataclasses import dataclass
from pathlib import Path

from biostation.calibration.sensors.exports import exported
from biostation.core.errors import InputError
from biostation.core.storage import write_atomically
from biostation.drivers.corrections import CalibrationStore, SensorCalibration
from biostation.workflows.calibrating.sensors import kind_for, on_loan


@dataclass(frozen=True)
class Entry:
    driver: str
    serial: str
    kind: str
    version: int
    made_at: str
    source: str
    state: str  # in use, passed or failed
    drifted: list[str]  # the figures that moved too far since the version before


def history(home: Path) -> list[Entry]:
    """Of every unit that the home has known. No device is touched."""
    store, entries = CalibrationStore(home), []
    for each in store.everything():
        if sensor := each.sensor:
            in_use = store.version_in_use(sensor, each.kind) == each.version
            state = "in use" if in_use else "passed" if each.passed else "failed"
            drifted = [check.name for check in each.drift if not check.passed]
            made_at = each.made_at.isoformat(timespec="seconds")
            entries.append(
                Entry(sensor.driver, sensor.serial, each.kind, each.version, made_at, each.source, state, drifted)
            )
    return entries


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

"""A home's calibrations: sensors/DRIVER/SERIAL/KIND/ holds every version, and a note of the one in use."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar, get_args

from pydantic import ValidationError

from biostation.core.errors import InputError
from biostation.core.files.content import read_bytes
from biostation.core.storage import write_atomically
from biostation.core.validation import Strict
from biostation.drivers.corrections.record import Check, Kind, Sensor, SensorCalibration

SENSORS_NAME = "sensors"
IN_USE_NAME = "in-use.json"
MOST_MEGABYTES = 5
DRIFT_REMEDY = "Look for a knock, a loose mount or heat, and calibrate again in a week. If it keeps moving, replace it."

Document = TypeVar("Document", bound=Strict)


class _InUse(Strict):
    format: Literal[1] = 1
    version: int | None


@dataclass(frozen=True)
class CalibrationStore:
    home: Path

    def version_in_use(self, sensor: Sensor, kind: Kind) -> int | None:
        note = self._folder(sensor, kind) / IN_USE_NAME
        return _read(note, _InUse).version if note.exists() else None

    def current(self, sensor: Sensor, kind: Kind) -> SensorCalibration | None:
        version = self.version_in_use(sensor, kind)
        return None if version is None else self.read(sensor, kind, version)

    def in_use(self, sensor: Sensor) -> list[SensorCalibration]:
        """Of every kind, in the order in which they are applied."""
        return [each for kind in get_args(Kind) if (each := self.current(sensor, kind))]

    def versions(self, sensor: Sensor, kind: Kind) -> list[int]:
        """Oldest first, with those that failed."""
        return sorted(int(path.stem) for path in self._folder(sensor, kind).glob("*.json") if path.stem.isdecimal())

    def read(self, sensor: Sensor, kind: Kind, version: int) -> SensorCalibration:
        return _read(self._file(sensor, kind, version), SensorCalibration)

    def everything(self) -> list[SensorCalibration]:
        """Of every sensor that the home has known, without any that can no longer be read."""
        found = []
        for path in sorted(self.home.glob(f"{SENSORS_NAME}/*/*/*/[0-9]*.json")):
            with suppress(InputError):
                found.append(_read(path, SensorCalibration))
        return found

    def compared(self, sensor: Sensor, calibration: SensorCalibration) -> SensorCalibration:
        """With its drift from the calibration in use."""
        try:
            last = self.current(sensor, calibration.kind)
        except InputError:  # a new calibration is the remedy for a damaged one
            last = None
        if last is None:
            return calibration
        return calibration.model_copy(update={"compared_with": last.version, "drift": _drift(last, calibration)})

    def add(self, sensor: Sensor, calibration: SensorCalibration) -> SensorCalibration:
        """Keep it as the next version, and put it to use if it passed."""
        kind = calibration.kind
        version = max(self.versions(sensor, kind), default=0) + 1
        stored = self.compared(sensor, calibration).model_copy(update={"sensor": sensor, "version": version})
        write_atomically(self._file(sensor, kind, version), stored.model_dump_json().encode(), replace=False)
        if stored.passed:
            self._use(sensor, kind, version)
        return stored

    def roll_back(self, sensor: Sensor, kind: Kind, version: int | None = None) -> int | None:
        """Return to `version` (0 for none), or else to what was in use before the present one."""
        if version is None:
            if (current := self.current(sensor, kind)) is None:
                raise InputError(f"{sensor.serial} has no {kind} calibration in use", "There is nothing to roll back.")
            version = current.compared_with
        elif version and not (version in self.versions(sensor, kind) and self.read(sensor, kind, version).passed):
            cause = f"{sensor.serial} has no {kind} calibration {version} that passed"
            raise InputError(cause, "Choose one from `biostation calibrate history`.")
        self._use(sensor, kind, version or None)
        return version or None

    def _use(self, sensor: Sensor, kind: Kind, version: int | None) -> None:
        write_atomically(self._folder(sensor, kind) / IN_USE_NAME, _InUse(version=version).model_dump_json().encode())

    def _file(self, sensor: Sensor, kind: Kind, version: int) -> Path:
        return self._folder(sensor, kind) / f"{version:04}.json"

    def _folder(self, sensor: Sensor, kind: Kind) -> Path:
        return self.home / SENSORS_NAME / _file_name(sensor.driver) / _file_name(sensor.serial) / kind


def _file_name(text: str) -> str:
    """A device can call itself anything. The digest keeps apart those names that are alike once they are made safe."""
    safe = re.sub(r"[^A-Za-z0-9-]", "_", text)[:64]
    return safe if safe == text else f"{safe}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}"


def _read(path: Path, model: type[Document]) -> Document:
    try:
        return model.model_validate_json(read_bytes(path, MOST_MEGABYTES))
    except (ValidationError, InputError):
        cause = f"{path}: the calibration is damaged, unreadable or from a later release"
        raise InputError(cause, "Check the file's owner, or run `biostation calibrate` for this device.") from None


def _drift(last: SensorCalibration, new: SensorCalibration) -> list[Check]:
    before = {(check.name, check.unit): check.value for check in last.checks}
    return [
        Check(
            name=check.name,
            value=check.value - before[check.name, check.unit],
            unit=check.unit,
            least=-check.most_drift,
            most=check.most_drift,
            remedy=DRIFT_REMEDY,
        )
        for check in new.checks
        if check.most_drift is not None and (check.name, check.unit) in before
    ]

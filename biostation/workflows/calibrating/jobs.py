"""Takes a calibration from its measurements to the store."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from biostation.calibration.sensors.camera.procedure import CameraProcedure
from biostation.calibration.sensors.depth import DepthProcedure
from biostation.calibration.sensors.gaze import GazeProcedure
from biostation.calibration.sensors.imu.procedure import ImuProcedure
from biostation.calibration.sensors.microphone import MicrophoneProcedure
from biostation.calibration.sensors.pen import PenProcedure
from biostation.calibration.sensors.procedure import Fit, Procedure, Source
from biostation.calibration.sensors.vein import VeinProcedure
from biostation.core.clock import wall_time
from biostation.core.errors import BiostationError, InputError
from biostation.drivers.corrections import CalibrationStore, Kind, Sensor, SensorCalibration
from biostation.drivers.corrections.series import ImuCorrection
from biostation.drivers.gazepoint.driver import Gazepoint
from biostation.edge.verifier.decision import Origin
from biostation.workflows.calibrating.benches import Engineer, bench_of
from biostation.workflows.calibrating.files import require_fitting, resolved
from biostation.workflows.calibrating.sensors import devices_of_kind, kind_for, on_loan

USUAL_PROCEDURES: Mapping[Kind, Procedure] = {
    each.kind: each()
    for each in (
        ImuProcedure,
        CameraProcedure,
        DepthProcedure,
        GazeProcedure,
        MicrophoneProcedure,
        VeinProcedure,
        PenProcedure,
    )
}


@dataclass(frozen=True)
class Outcome:
    device: str | None  # None for files that were only fitted
    calibration: SensorCalibration | None = None
    error: BiostationError | None = None  # in its place

    @property
    def passed(self) -> bool:
        return self.calibration is not None and self.calibration.passed

    @property
    def applied(self) -> bool:
        return self.calibration is not None and self.calibration.passed and self.calibration.version > 0


def calibrate_all(
    home: Path, engineer: Engineer, procedure: Procedure | None = None, *, dry_run: bool = False
) -> Iterator[Outcome]:
    """Every device, or every one that needs this procedure. A fault in one does not stop the others."""
    for name, kind in devices_of_kind(home, procedure.kind if procedure else None).items():
        try:
            yield calibrate_live(home, name, procedure or USUAL_PROCEDURES[kind], engineer, dry_run=dry_run)
        except BiostationError as error:
            yield Outcome(name, error=error)


def calibrate_live(
    home: Path, name: str, procedure: Procedure, engineer: Engineer, *, second: str | None = None, dry_run: bool = False
) -> Outcome:
    """`second` is another camera, to be registered to this one."""
    kind = kind_for(home, name, procedure.kind)
    if second == name:
        raise InputError(f"{name} cannot be registered to itself", "Name another camera as the second.")
    with ExitStack() as loans:
        device, sensor = loans.enter_context(on_loan(home, name))
        engineer.tell(f"Calibrating {name} ({kind}), serial number {sensor.serial}.")
        if second and isinstance(procedure, CameraProcedure):
            kind_for(home, second, kind)
            procedure = replace(procedure, second=bench_of(loans.enter_context(on_loan(home, second))[0], engineer))
        if isinstance(procedure, GazeProcedure) and isinstance(device.driver, Gazepoint):
            procedure = replace(procedure, screen_px=device.driver.screen_px)
        fit = procedure.live(bench_of(device, engineer))
        calibration = _dated(kind, fit, "live" if device.origin is Origin.LIVE else "simulated")
        return Outcome(name, _kept(home, sensor, calibration, dry_run=dry_run))


def calibrate_from_files(
    home: Path, name: str | None, procedure: Procedure, sources: Sequence[Source], *, dry_run: bool = False
) -> Outcome:
    """Without a device's name the files are only fitted. With one, it is opened to learn which unit it is."""
    if name is None:
        fit = procedure.from_files([resolved(source, procedure.kind) for source in sources])
        return Outcome(None, _dated(procedure.kind, fit, "files"))
    kind = kind_for(home, name, procedure.kind)
    with on_loan(home, name) as (device, sensor):
        if isinstance(procedure, ImuProcedure):
            procedure = replace(procedure, clock_rate=_clock_rate_in_use(home, sensor))
        fit = procedure.from_files([resolved(source, kind, sensor) for source in sources])
        require_fitting(fit, device.driver)
        return Outcome(name, _kept(home, sensor, _dated(kind, fit, "files"), dry_run=dry_run))


def _dated(kind: Kind, fit: Fit, source: Literal["live", "simulated", "files"]) -> SensorCalibration:
    return SensorCalibration(kind=kind, made_at=wall_time(), source=source, **vars(fit))


def _kept(home: Path, sensor: Sensor, calibration: SensorCalibration, *, dry_run: bool) -> SensorCalibration:
    store = CalibrationStore(home)
    return store.compared(sensor, calibration) if dry_run else store.add(sensor, calibration)


def _clock_rate_in_use(home: Path, sensor: Sensor) -> float:
    with suppress(InputError):  # a damaged calibration must not stand in the way of its successor
        if (last := CalibrationStore(home).current(sensor, "imu")) and isinstance(last.correction, ImuCorrection):
            return last.correction.clock_rate
    return 1.0

"""Takes a calibration from its measurements to the store."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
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
from biostation.core.samples import Image
from biostation.drivers import Driver
from biostation.drivers.corrections import KIND_OF_DRIVER, CalibrationStore, Kind, Sensor, SensorCalibration
from biostation.drivers.corrections.frames import CameraCorrection, VeinCorrection
from biostation.drivers.corrections.series import ImuCorrection
from biostation.drivers.gazepoint.driver import Gazepoint
from biostation.drivers.palmsecure.requests import HEIGHT_PX, WIDTH_PX
from biostation.edge.verifier.decision import Origin
from biostation.simulators.recordings import Recording, is_recording
from biostation.workflows.calibrating.benches import Engineer, bench_of
from biostation.workflows.calibrating.sensors import devices_of_kind, kind_for, on_loan

FRAME_S = 3.0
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
    if name:
        kind_for(home, name, procedure.kind)
    resolved = [_resolved(source, procedure.kind, name) for source in sources]
    calibration = _dated(procedure.kind, procedure.from_files([source for source, _ in resolved]), "files")
    if name is None:
        return Outcome(None, calibration)
    with on_loan(home, name) as (device, sensor):
        if others := {serial for _, serial in resolved if serial} - {sensor.serial}:
            cause = f"The recording is of the unit {min(others)}, but {name} is {sensor.serial}"
            raise InputError(cause, "Calibrate each unit from its own recording.")
        _require_fitting(calibration, device.driver)
        return Outcome(name, _kept(home, sensor, calibration, dry_run=dry_run))


def _dated(kind: Kind, fit: Fit, source: Literal["live", "simulated", "files"]) -> SensorCalibration:
    return SensorCalibration(kind=kind, made_at=wall_time(), source=source, **vars(fit))


def _kept(home: Path, sensor: Sensor, calibration: SensorCalibration, *, dry_run: bool) -> SensorCalibration:
    store = CalibrationStore(home)
    return store.compared(sensor, calibration) if dry_run else store.add(sensor, calibration)


def _resolved(source: Source, kind: Kind, name: str | None) -> tuple[Source, str | None]:
    """A station's recording gives its samples from before any correction, and the serial number of their unit."""
    if not (source.path.is_file() and is_recording(source.path)):
        return source, None
    recording = Recording(source.path)
    fitting = [each for each, device in recording.devices.items() if KIND_OF_DRIVER.get(device.driver) == kind]
    if name not in recording.devices and len(fitting) != 1:
        cause = f"{source.path}: it holds {len(fitting)} devices of kind {kind}"
        raise InputError(cause, f"Name one with --device; it holds {', '.join(recording.devices)}.")
    chosen = name if name and name in recording.devices else fitting[0]
    recorded = partial(recording.samples, chosen, raw=True)
    return replace(source, recorded=recorded), recording.devices[chosen].serial_number


def _require_fitting(calibration: SensorCalibration, driver: Driver) -> None:
    """Files can be in other units, or of another size, than the device's stream."""
    match calibration.correction:
        case ImuCorrection(in_counts=True):
            remedy = "Give the readings in g, or leave out --device and use --export."
            raise InputError("A fit to raw counts cannot correct a driver's stream, which is in g", remedy)
        case CameraCorrection(lens=sized) | (VeinCorrection() as sized):
            chunk = driver.read(FRAME_S)  # a PalmSecure, which has one size, gives none until a hand comes
            size_px = chunk.raw.pixels.shape[1::-1] if chunk and isinstance(chunk.raw, Image) else (WIDTH_PX, HEIGHT_PX)
            if size_px != sized.size_px:
                cause = "The pictures are {} x {}, but the device gives {} x {}".format(*sized.size_px, *size_px)
                raise InputError(cause, "Give pictures that this device took in its present mode.")

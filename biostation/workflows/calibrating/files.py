"""Makes sure that files are of the unit which they are to correct, as far as that can be told."""

from dataclasses import replace
from functools import partial

from biostation.calibration.sensors.camera.procedure import SECOND
from biostation.calibration.sensors.procedure import Fit, Source
from biostation.core.errors import InputError
from biostation.core.samples import Image, Motion
from biostation.drivers import Driver
from biostation.drivers.corrections import Kind, Sensor
from biostation.drivers.corrections.frames import CameraCorrection, VeinCorrection
from biostation.drivers.corrections.series import ImuCorrection
from biostation.drivers.palmsecure.requests import HEIGHT_PX, WIDTH_PX
from biostation.simulators.recordings import Recording, is_recording
from biostation.workflows.calibrating.sensors import kinds_of

READING_S = 3.0


def resolved(source: Source, kind: Kind, sensor: Sensor | None = None) -> Source:
    """A station's recording gives the unit's samples from before any correction. Other files stay as they are."""
    if not (source.path.is_file() and is_recording(source.path)):
        return source
    recording = Recording(source.path)
    units = {name: Sensor(each.driver or "", each.serial_number or "") for name, each in recording.devices.items()}
    fitting = [name for name, unit in units.items() if kind in kinds_of(unit.driver)]
    if sensor:
        fitting = [name for name in fitting if (units[name] == sensor) != (source.label == SECOND)]
    if len(fitting) != 1:
        wanted = f"the unit {sensor.serial}" if sensor else f"exactly one device of kind {kind}"
        held = ", ".join(f"{name} ({unit.serial})" for name, unit in units.items())
        raise InputError(f"{source.path}: it does not hold {wanted}, but {held}", "Record that device by itself.")
    return replace(source, recorded=partial(recording.samples, fitting[0], raw=True))


def require_fitting(fit: Fit, driver: Driver) -> None:
    """Files can be in other units, or of another size, than the device's stream."""
    match fit.correction:
        case ImuCorrection(in_counts=True):
            remedy = "Give the readings in g, or leave out --device and use --export."
            raise InputError("A fit to raw counts cannot correct a driver's stream, which is in g", remedy)
        case ImuCorrection(gyroscope=None):
            if (
                (chunk := driver.read(READING_S))
                and isinstance(chunk.raw, Motion)
                and chunk.raw.rotation_dps is not None
            ):
                raise InputError("The device has a gyroscope, and the file has none", "Record both of its sensors.")
        case CameraCorrection(lens=sized) | (VeinCorrection() as sized):
            chunk = driver.read(READING_S)  # a PalmSecure, which has one size, gives none until a hand comes
            size_px = chunk.raw.pixels.shape[1::-1] if chunk and isinstance(chunk.raw, Image) else (WIDTH_PX, HEIGHT_PX)
            if size_px != sized.size_px:
                cause = "The pictures are {} x {}, but the device gives {} x {}".format(*sized.size_px, *size_px)
                raise InputError(cause, "Give pictures that this device took in its present mode.")

"""Whether each sensor has its correction, and each trait its models and thresholds."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from biostation.calibration.diagnosis.finding import STATION, Check, Finding
from biostation.calibration.diagnosis.survey import DeviceSurvey
from biostation.core.clock import wall_time
from biostation.core.config import Config
from biostation.core.errors import BiostationError, InputError
from biostation.core.settings.fusion import BUILT_IN_RULES
from biostation.drivers import DRIVERS
from biostation.drivers.corrections import KIND_OF_DRIVER, CalibrationStore, Kind, Sensor, SensorCalibration
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.home import MODELS_NAME
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.rules import installed_rule


def calibrations_in_use(folder: Path, device: DeviceSurvey) -> list[SensorCalibration]:
    """Raises InputError for a damaged one."""
    serial = device.serial_number
    return CalibrationStore(folder).in_use(Sensor(device.health.driver, serial)) if serial else []


def calibration_findings(folder: Path, device: DeviceSurvey, most_days: float, *, live: bool) -> Iterator[Finding]:
    """A test home may do without, unless someone has tried."""
    name, kind = device.health.device, KIND_OF_DRIVER.get(device.health.driver)
    if not kind or not device.was_opened:
        return
    found = Finding(subject=name, check=Check.CALIBRATION, measured="none", tolerance=f"at most {most_days:g} days old")
    remedy = f"Run `biostation calibrate {kind} --device {name}`."
    try:
        current = next((each for each in calibrations_in_use(folder, device) if each.kind == kind), None)
    except InputError as error:
        yield found.fails(error.cause, remedy)
        return
    store, sensor = CalibrationStore(folder), Sensor(device.health.driver, device.serial_number or "")
    if current:
        found = found.model_copy(update={"measured": f"version {current.version} of {current.made_at:%Y-%m-%d}"})
    if failed := _failed_last(store, sensor, kind):
        yield _with_failure(found, failed, remedy)
        return
    if current is None:
        tried = bool(store.versions(sensor, kind))
        cause = f"This {device.device_model} has no calibration{': it was rolled back' if tried else ''}"
        yield found.warns(cause, remedy) if live or tried else found.skipped("none")
        return
    days = (wall_time() - current.made_at) / timedelta(days=1)
    found = found.warns(f"The calibration of {name} is {days:.0f} days old", remedy, when=days > most_days)
    for drift in current.drift:
        cause = f"The {drift.name} of {name} moved by {drift.measured} between its last two calibrations"
        found = found.warns(cause, drift.remedy, when=not drift.passed)
    yield found


def _failed_last(store: CalibrationStore, sensor: Sensor, kind: Kind) -> SensorCalibration | None:
    with suppress(InputError):  # a damaged one that is not in use tells nothing
        if (versions := store.versions(sensor, kind)) and not (last := store.read(sensor, kind, versions[-1])).passed:
            return last
    return None


def _with_failure(found: Finding, failed: SensorCalibration, remedy: str) -> Finding:
    """An older calibration stays in use, but is no evidence any more. With too little to fit, nothing is known."""
    missed = [check for check in failed.checks if not check.passed]
    figures = "; ".join(f"{check.name} {check.measured}, not {check.tolerance}" for check in missed)
    cause = f"The last calibration of {found.subject}, on {failed.made_at:%Y-%m-%d}, failed: {figures}"
    remedies = " ".join(filter(None, dict.fromkeys([*(check.remedy for check in missed), remedy])))
    return found.fails(cause, remedies) if failed.correction else found.warns(cause, remedies)


def models_finding(folder: Path, config: Config, traits: set[str]) -> Finding:
    """Every model that the home keeps for its templates, those that would enrol now, and a fitted fusion rule."""
    models, found = ModelStore(folder), Finding(subject=STATION, check=Check.MODELS, tolerance="whole")
    kept = {path.parent.name for trait in TRAITS.names() for path in (folder / MODELS_NAME).glob(f"{trait}-*/*")}
    try:
        for model_id in kept:
            models.load(model_id)
            models.calibrations(model_id, "", live=False)
        current = {model.model_id for trait in traits for model in map(models.current, TRAITS[trait].matchers) if model}
        require_rule(folder, config)
    except BiostationError as error:
        return found.fails_with(error)
    return found.model_copy(update={"measured": f"{len(kept | current)} loaded"})


def require_rule(folder: Path, config: Config) -> None:
    """A station with a centre leaves the fusion to it."""
    if config.central is None and config.fusion.rule not in BUILT_IN_RULES:
        installed_rule(folder, config.fusion.rule)


def thresholds_findings(folder: Path, device: DeviceSurvey) -> Iterator[Finding]:
    """In a live home, a trait counts only with thresholds for its device's model."""
    health, models = device.health, ModelStore(folder)
    if not device.was_opened or issubclass(DRIVERS[health.driver], SlotUnit):
        return
    current = filter(None, map(models.current, TRAITS[health.trait].matchers))
    defaults = {model.sample_types: model for model in reversed(list(current))}.values()
    fitted = any(models.calibrations(model.model_id, device.device_model, live=True) for model in defaults)
    yield Finding(subject=health.device, check=Check.THRESHOLDS, measured="fitted" if fitted else "none").warns(
        f"No {health.trait} thresholds are fitted for the {device.device_model}, so it gives no evidence yet",
        "Run `biostation calibrate thresholds`, which says how many more people it needs.",
        when=not fitted,
    )

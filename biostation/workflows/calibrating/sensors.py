"""Which of a home's devices a calibration is for, and which physical unit that is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from biostation.core.errors import InputError
from biostation.drivers.corrections import KIND_OF_DRIVER, Kind, Sensor
from biostation.workflows.devices import OpenDevice, configured, named, opened

ALSO_A_LENS = "infrared-camera"


def devices_of_kind(home: Path, kind: Kind | None) -> dict[str, Kind]:
    """Those that need this calibration, or any."""
    needs = {name: KIND_OF_DRIVER.get(device.driver) for name, device in configured(home).items()}
    chosen = {name: needed for name, needed in needs.items() if needed and kind in (None, needed)}
    if not chosen:
        cause = f"{home} has no device that takes a calibration{f' of kind {kind}' if kind else ''}"
        raise InputError(cause, "Run `biostation setup`, or name another home with --home.")
    return chosen


def kinds_of(driver: str) -> list[Kind]:
    """The one that it needs comes first."""
    needed = [KIND_OF_DRIVER[driver]] if driver in KIND_OF_DRIVER else []
    return [*needed, "camera"] if driver == ALSO_A_LENS else needed


def kind_for(home: Path, name: str, wanted: str | None = None) -> Kind:
    """The wanted kind if the device takes it; with none, the one that it needs."""
    kinds = kinds_of(named(configured(home), name).driver)
    for kind in kinds:
        if wanted in (None, kind):
            return kind
    remedy = f"It takes: {', '.join(kinds)}." if kinds else "It needs none."
    raise InputError(f"The device {name} takes no calibration{f' of kind {wanted}' if wanted else ''}", remedy)


@contextmanager
def on_loan(home: Path, name: str) -> Iterator[tuple[OpenDevice, Sensor]]:
    """Uncorrected. A running service takes up whatever was changed inside the block when it gets the device back."""
    with opened(home, name, "a calibration", corrected=False) as device:
        if not (serial := device.driver.serial_number):
            remedy = f'Put a sticker on it, and its text under [devices.{name}] in station.toml: label = "TEXT".'
            raise InputError(f"The device {name} tells no serial number, and a calibration is for one unit", remedy)
        yield device, Sensor(device.setup.driver, serial)

"""Lists stored calibrations. It stands apart from `calibrating`, whose fits are slow to import."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from biostation.core.errors import InputError
from biostation.drivers.corrections import CalibrationStore
from biostation.workflows.devices import configured, setup_of


@dataclass(frozen=True)
class Entry:
    device: str | None  # None for a unit that station.toml does not name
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
    store, names, entries = CalibrationStore(home), _names_of_units(home), []
    for each in store.everything():
        if sensor := each.sensor:
            unit = names.get((sensor.driver, sensor.serial.casefold())), sensor.driver, sensor.serial
            in_use = store.version_in_use(sensor, each.kind) == each.version
            state = "in use" if in_use else "passed" if each.passed else "failed"
            drifted = [check.name for check in each.drift if not check.passed]
            made_at = each.made_at.isoformat(timespec="seconds")
            entries.append(Entry(*unit, each.kind, each.version, made_at, each.source, state, drifted))
    return entries


def _names_of_units(home: Path) -> dict[tuple[str, str], str]:
    """By driver and serial number, which is a device's label or else part of the identity that it is bound by."""
    names: dict[tuple[str, str], str] = {}
    with suppress(InputError):  # a mistake in station.toml must not hide the history
        for name, device in configured(home).items():
            label = setup_of(home, name, device, corrected=False).label
            settings = (device.model_extra or {}).values()
            identity = (each.get("serial") if isinstance(each, dict) else each for each in settings)
            names |= {(device.driver, str(serial).casefold()): name for serial in ([label] if label else identity)}
    return names

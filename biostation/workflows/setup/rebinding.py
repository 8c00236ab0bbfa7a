"""Adds a device to a station, or rebinds one that was moved or replaced. A running service lends it meanwhile."""

import getpass
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biostation.core.errors import InputError
from biostation.drivers.corrections import KIND_OF_DRIVER
from biostation.edge.station.loans import borrowed
from biostation.edge.verifier.home import Home
from biostation.workflows.setup.binding import WIRELESS_DRIVERS, Binder
from biostation.workflows.setup.changes import RESTART, Changes
from biostation.workflows.setup.station_file import StationFile


def bind_device(
    home: Path, name: str, driver: str | None, at: str | None, same_unit: bool | None, changes: Changes
) -> None:
    file = StationFile.of_station(home)
    before = file.devices.get(name, {})
    if not (driver := driver or before.get("driver")):
        others = f", or rebind one of: {', '.join(file.devices)}" if file.devices else ""
        raise InputError(f"There is no device called {name!r}", f"Add it with --driver{others}.")
    if "simulator" in before:
        raise InputError(f"{name} is simulated", f"Remove its table from {file.path} first.")
    settings = dict(before) if before.get("driver") == driver else {"driver": driver}
    if "unit" in settings and same_unit is None:
        remedy = "Give --same-unit if it was only moved. After --new-unit, clients must enrol their finger again."
        raise InputError(f"{name} keeps the clients' fingers itself", remedy)
    if not same_unit:
        settings.pop("unit", None)
    found = Binder(file, scan=driver in WIRELESS_DRIVERS and at is None).bind(name, settings, at)
    if file.devices[name] != before and changes.step(f"bind {name} to {found.description} at {found.place}"):
        with Home.open(home).vault as vault, borrowed(home, name, f"a rebinding by {getpass.getuser()}"):
            _save(home, name, file.devices[name], changes)
            vault.record_event("device bound", details={"device": name, "driver": driver})
        if kind := KIND_OF_DRIVER.get(driver):
            changes.left_to_do.append(f"Calibrate it: `biostation calibrate {kind} --device {name}`.")
        if before.get("driver") != driver:
            changes.left_to_do.append(RESTART)


def _save(home: Path, name: str, table: Mapping[str, Any], changes: Changes) -> None:
    """The file is read anew: someone may have edited it during the wait for the device."""
    file = StationFile(home)
    file.set_device(name, table)
    file.save(changes)

"""Ties a name in station.toml to one device. Where it cannot be sure which one is meant, it refuses."""

import secrets
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from biostation.core.errors import InputError
from biostation.drivers import DRIVERS
from biostation.drivers.discovery import USUAL_SCAN_S, Found, Survey, discover, serial_port_at
from biostation.drivers.discovery.asking import SERIAL_DRIVERS, host_and_port
from biostation.drivers.discovery.radio import DRIVERS_BY_SERVICE
from biostation.workflows.setup.answers import check_name
from biostation.workflows.setup.station_file import StationFile

IDENTITY_KEYS = frozenset({"port", "device", "address", "serial", "host"})
WIRELESS_DRIVERS = frozenset(DRIVERS_BY_SERVICE.values())
ADDRESSED_DRIVERS = WIRELESS_DRIVERS | {"gazepoint"}
CAMERA_DRIVERS = ("colour-camera", "infrared-camera")
SLOT_UNIT_DRIVER = "xg-vein"


class Unbindable(InputError):
    """What is plugged in does not tell which device is meant."""


class Binder:
    """Looks at what is plugged in once, when it first needs to."""

    def __init__(self, file: StationFile, *, scan: bool = False) -> None:
        self.file = file
        self._scan_s = USUAL_SCAN_S if scan else 0

    @cached_property
    def survey(self) -> Survey:
        return discover(scan_s=self._scan_s)

    def unbound(self) -> list[Found]:
        return [found for found in self.survey.found if not bound_name(found, self.file.devices)]

    def bind(self, name: str, settings: Mapping[str, Any], at: str | None = None) -> Found:
        """Bind afresh, to the device `at` that place or else to the only one that fits. Other settings stay."""
        found = self._choose(name, settings["driver"], at)
        kept = {key: value for key, value in settings.items() if key not in IDENTITY_KEYS | {"label"}}
        self.take(name, kept | found.identity, has_serial_number=found.serial is not None)
        return found

    def take(self, name: str, table: Mapping[str, Any], *, has_serial_number: bool) -> None:
        """A device that tells no serial number gets a new label, so that it never inherits a calibration."""
        check_name(name)
        if "simulator" not in table and (other := self._same_identity(name, table)):
            raise Unbindable(f"{name} and {other} name the same device", "Correct one of them.")
        label = f"{table['driver']}-{secrets.token_hex(4)}"
        fresh = {} if has_serial_number else {"label": label}
        if table["driver"] == SLOT_UNIT_DRIVER:
            fresh["unit"] = label
        self.file.set_device(name, {"driver": table["driver"]} | fresh | dict(table))

    def free_name(self, driver: str) -> str:
        """The driver's own, which no trait has."""
        names = (driver if number == 1 else f"{driver}-{number}" for number in range(1, len(self.file.devices) + 2))
        return next(name for name in names if name not in self.file.devices)

    def _same_identity(self, name: str, table: Mapping[str, Any]) -> str | None:
        others = (other for other, each in self.file.devices.items() if identity_in(each) == identity_in(table))
        return next((other for other in others if other != name and identity_in(table)), None)

    def _choose(self, name: str, driver: str, at: str | None) -> Found:
        DRIVERS[driver]  # refuses an unknown name
        others = {other: table for other, table in self.file.devices.items() if other != name}
        fitting = [found for found in self.survey.found if _could_be(found, driver)]
        if at is None:
            free = [found for found in fitting if not bound_name(found, others)]
            found = self._the_only(name, driver, free)
        else:
            found = _named(driver, at, fitting)
        if other := bound_name(found, others):
            raise Unbindable(f"{found.place} is bound as {other} already", "Choose another, or remove that table.")
        if found.twin and found.link in ("sound", "usb"):
            raise Unbindable(f"Nothing tells {found.description} from its twin", "Leave only one plugged in.")
        return found

    def _the_only(self, name: str, driver: str, free: list[Found]) -> Found:
        """Never a wireless device, which may be the next desk's, nor a port that may lead to anything."""
        recognised = [found for found in free if found.driver == driver]
        if len(recognised) == 1 and driver not in WIRELESS_DRIVERS:
            return recognised[0]
        choose = f"Name it: `biostation setup bind {name} --driver {driver} --to PLACE`, or `at` in a setup file."
        if len(recognised) > 1:
            raise Unbindable(f"{len(recognised)} devices fit {name}: {_listed(recognised)}", choose)
        if free:
            raise Unbindable(f"It is not certain which device {name} is. It could be {_listed(free)}", choose)
        if driver in ADDRESSED_DRIVERS:
            raise Unbindable(f"The address of {name} is needed", choose)
        raise Unbindable(f"No {driver} was found for {name}", " ".join(["Plug it in.", *self.survey.notes]))


def bound_name(found: Found, devices: Mapping[str, Mapping[str, Any]]) -> str | None:
    """The name under which station.toml has this very device."""
    for name, table in devices.items():
        if "simulator" not in table and _could_be(found, table["driver"]) and _leads_to(table, found):
            return name
    return None


def identity_in(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: table[key] for key in IDENTITY_KEYS & table.keys()}


def at_address(driver: str, at: str) -> Found:
    """What is known by its address need not be in reach just now."""
    if driver in WIRELESS_DRIVERS:
        return Found("bluetooth", at.upper(), driver, driver, {"address": at.upper()}, at.upper())
    return Found("network", at, "Gazepoint", driver, host_and_port(at))


def _leads_to(table: Mapping[str, Any], found: Found) -> bool:
    def same(given: Any, real: Any) -> bool:
        if isinstance(given, Mapping):
            return isinstance(real, Mapping) and given.items() <= real.items()
        if isinstance(given, str) and given.startswith("/"):
            return Path(given).resolve() == Path(found.place).resolve()
        return str(given).lower() == str(real).lower()

    return all(same(table.get(key), real) for key, real in found.identity.items())


def _could_be(found: Found, driver: str) -> bool:
    if found.link == "serial":
        return driver in SERIAL_DRIVERS
    return driver in CAMERA_DRIVERS if found.link == "camera" else found.driver == driver


def _named(driver: str, at: str, fitting: list[Found]) -> Found:
    if driver in ADDRESSED_DRIVERS:
        return at_address(driver, at)
    if driver in SERIAL_DRIVERS and Path(at).is_char_device():
        return serial_port_at(at, fitting)
    for found in fitting:
        if Path(found.place).resolve() == Path(at).resolve():
            return found
    remedy = (
        f"Plug it in, or choose {_listed(fitting)}."
        if fitting
        else "Plug it in; `biostation devices` lists the places."
    )
    raise Unbindable(f"There is no {driver} at {at}", remedy)


def _listed(devices: Iterable[Found]) -> str:
    return " or ".join(f"{found.description} at {found.place}" for found in devices)

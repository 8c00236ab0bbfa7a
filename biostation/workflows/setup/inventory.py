"""`devices`: what is there, set against what station.toml has bound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from biostation.drivers.discovery import Found, discover
from biostation.workflows.setup.binding import bound_name
from biostation.workflows.setup.station_file import StationFile


@dataclass(frozen=True)
class Listed(Found):
    bound_as: str | None = None


@dataclass(frozen=True)
class Inventory:
    devices: list[Listed]
    not_seen: list[str]  # bound, but absent, asleep, connected already, or on a host that was not asked
    simulated: list[str]
    notes: list[str]


def take_inventory(home: Path, *, scan_s: float, probe: Sequence[str], gazepoint: str | None) -> Inventory:
    """It needs no vault, and makes no home."""
    bound = StationFile(home).devices
    survey = discover(scan_s=scan_s, probe=probe, gazepoint=gazepoint)
    listed = []
    for found in survey.found:
        name = bound_name(found, bound)
        driver = bound[name]["driver"] if name else found.driver
        listed.append(replace(Listed(**vars(found)), driver=driver, bound_as=name))
    simulated = [name for name, table in bound.items() if "simulator" in table]
    accounted_for = {*simulated, *(each.bound_as for each in listed)}
    return Inventory(listed, [name for name in bound if name not in accounted_for], simulated, survey.notes)

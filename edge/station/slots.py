"""Carries the vault's erasures to the closed units that keep their own templates."""

from collections.abc import Iterable
from contextlib import suppress

from biostation.core.errors import DeviceError
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.station.desk import Desk
from biostation.edge.vault import Vault


def delete_retired_slots(desk: Desk, vault: Vault, devices: Iterable[str]) -> None:
    """The slots of a unit that is out of reach stay in the vault's queue, until it is next used."""
    for device in devices:
        unit = desk.drivers[device]
        if isinstance(unit, SlotUnit) and (retired := vault.slots_to_delete(unit.unit)):
            with suppress(DeviceError), desk.using(device):
                for _, slot in retired:
                    unit.delete(slot)
                    vault.slot_deleted(unit.unit, slot)

"""The places in closed units that keep their own templates.

A slot goes from free (no row) to reserved, assigned and retired. It is free again only once the unit has deleted it,
so that one client's vein is never asked for in another's name.
"""

import time
from collections.abc import Iterable

from biostation.core.errors import InputError
from biostation.edge.vault.records import Slot
from biostation.edge.vault.store import Store

RESERVATION_S = 3600


class Slots:
    def __init__(self, store: Store) -> None:
        self._store = store

    def reserve(self, unit: str, capacity: int) -> int:
        taken = {row["slot"] for row in self._store.find("slots", unit=unit)}
        slot = next((slot for slot in range(1, capacity + 1) if slot not in taken), None)
        if slot is None:
            raise InputError(
                f"All {capacity} slots of the unit {unit!r} are taken",
                "Erase clients who have left, and keep the unit plugged in so that their slots are deleted.",
            )
        self._set_state(unit, slot, "reserved", time.time())
        return slot

    def assign(self, slots: Iterable[Slot]) -> None:
        for unit, slot in slots:
            self._expire_reservations()
            if self._state(unit, slot) != "reserved":
                raise InputError(
                    f"Slot {slot} of the unit {unit!r} is not reserved, or its reservation has run out",
                    "Start the enrolment again.",
                )
            self._set_state(unit, slot, "assigned")

    def retire(self, slots: Iterable[Slot]) -> None:
        for unit, slot in slots:
            self._set_state(unit, slot, "retired")

    def release(self, unit: str, slot: int) -> None:
        if self._state(unit, slot) == "reserved":
            self._set_state(unit, slot, "retired")

    def retired(self, unit: str | None) -> list[Slot]:
        self._expire_reservations()
        rows = self._store.find("slots", state="retired")
        return sorted((row["unit"], row["slot"]) for row in rows if unit in (None, row["unit"]))

    def free(self, unit: str, slot: int) -> None:
        if self._state(unit, slot) not in (None, "retired"):
            raise InputError(
                f"Slot {slot} of the unit {unit!r} is not awaiting deletion",
                "Delete only the slots that the vault lists.",
            )
        self._store.delete("slots", id=f"{slot} {unit}")

    def _expire_reservations(self) -> None:
        # Stored, and by distance either way, so that a step of the clock neither revives nor strands a reservation.
        for row in self._store.find("slots", state="reserved"):
            if abs(time.time() - row["reserved_at_s"]) >= RESERVATION_S:
                self._set_state(row["unit"], row["slot"], "retired")

    def _state(self, unit: str, slot: int) -> str | None:
        row = self._store.get("slots", f"{slot} {unit}")
        return row["state"] if row else None

    def _set_state(self, unit: str, slot: int, state: str, reserved_at_s: float | None = None) -> None:
        row = {"id": f"{slot} {unit}", "unit": unit, "slot": slot, "state": state, "reserved_at_s": reserved_at_s}
        self._store.put("slots", row)

"""The places in closed units that keep their own templates.

A slot goes from free (no row) to reserved, assigned and retired. It is free again only once the unit has deleted it,
so that one client's vein is never asked for in another's name.
"""

import time
from collections.abc import Iterable

from biostation.core.errors import InputError
from biostation.edge.vault.database import Database
from biostation.edge.vault.records import Slot

RESERVATION_S = 3600


class Slots:
    def __init__(self, database: Database) -> None:
        self._database = database

    def reserve(self, unit: str, capacity: int) -> int:
        taken = {slot for (slot,) in self._database.run("SELECT slot FROM slots WHERE unit = ?", unit)}
        slot = next((slot for slot in range(1, capacity + 1) if slot not in taken), None)
        if slot is None:
            raise InputError(
                f"All {capacity} slots of the unit {unit!r} are taken",
                "Erase clients who have left, and keep the unit plugged in so that their slots are deleted.",
            )
        self._database.run("INSERT INTO slots VALUES (?, ?, 'reserved', ?)", unit, slot, time.time())
        return slot

    def assign(self, slots: Iterable[Slot]) -> None:
        self._expire_reservations()
        for unit, slot in slots:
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
        slots = self._database.run("SELECT unit, slot FROM slots WHERE state = 'retired'")
        return sorted(slot for slot in slots if unit in (None, slot[0]))

    def free(self, unit: str, slot: int) -> None:
        if self._state(unit, slot) not in (None, "retired"):
            raise InputError(
                f"Slot {slot} of the unit {unit!r} is not awaiting deletion",
                "Delete only the slots that the vault lists.",
            )
        self._database.run("DELETE FROM slots WHERE unit = ? AND slot = ?", unit, slot)

    def _expire_reservations(self) -> None:
        # Stored, and by distance either way, so that a step of the clock neither revives nor strands a reservation.
        self._database.run(
            "UPDATE slots SET state = 'retired' WHERE state = 'reserved' AND abs(? - reserved_at_s) >= ?",
            time.time(),
            RESERVATION_S,
        )

    def _state(self, unit: str, slot: int) -> str | None:
        rows = self._database.run("SELECT state FROM slots WHERE unit = ? AND slot = ?", unit, slot)
        return rows[0][0] if rows else None

    def _set_state(self, unit: str, slot: int, state: str) -> None:
        self._database.run(
            "UPDATE slots SET state = ?, reserved_at_s = NULL WHERE unit = ? AND slot = ?", state, unit, slot
        )

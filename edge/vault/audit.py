"""The audit trail: sealed entries in keyed chains, which outlive the keys of the entries.

Each chain is a lane. Where writers run side by side, each appends to a lane of its own, and so waits for nobody. What
changes the set of clients or their templates always goes in the main lane, which puts those changes in one order.
"""

import json
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

from biostation.core.errors import InputError
from biostation.core.sealing import Key, damaged
from biostation.edge.vault.head import START, Head, Position
from biostation.edge.vault.records import AuditEntry, now
from biostation.edge.vault.store import ROWS_PER_READ, After, Between, Row, Store

MAX_ENTRY_BYTES = 1 << 20
MAIN_LANE = 0
LANES = 4096
LANE_LENGTH = 10**12  # an entry's number is its lane times this, plus its place in the lane


class AuditTrail:
    def __init__(self, store: Store, folder: Path, root: Key) -> None:
        self._store = store
        self._head = Head(folder, root)
        self._chain_key = root.derive("audit chain")
        self.change_lane()

    def change_lane(self) -> None:
        self._lane = MAIN_LANE if self._store.exclusive else 1 + secrets.randbelow(LANES - 1)
        self._own_end: tuple[int, Position] | None = None  # with the store's count of undos, which would outdate it

    def append(self, key: Key, subject: bytes, sequence: int, content: bytes, *, changes: bool = False) -> None:
        """Add an entry that only `key` reads. `sequence` counts the entries of one client; 0 for no client."""
        lane = MAIN_LANE if changes else self._lane
        last = self._end(lane)
        number = lane * LANE_LENGTH + last.entries + 1
        row: Row = {"id": number, "subject": subject, "sequence": sequence or number, "changes": int(changes)}
        row["sealed"] = key.seal(content, "audit", number)
        row["link"] = self._link(last, row)
        self._store.insert("audit", row)
        self._store.memo["end", lane] = end = Position(last.entries + 1, row["link"])
        if lane != MAIN_LANE:
            self._own_end = self._store.undos, end

    def last_sequence(self, subject: bytes) -> int | None:
        rows = self._store.find("audit", subject=subject, order="-sequence", limit=1)
        return rows[0]["sequence"] if rows else None

    def rows_about(self, subject: bytes) -> list[Row]:
        return self._store.find("audit", subject=subject, order="sequence")

    def last_change(self) -> int:
        rows = self._store.find("audit", changes=1, order="-id", limit=1)
        return rows[0]["id"] if rows else 0

    def changes_since(self, number: int, most: int | None = None) -> dict[int, bytes]:
        """The subject of each, by the number of its entry."""
        rows = self._store.find("audit", changes=1, id=After(number), order="id", limit=most)
        return {row["id"]: row["subject"] for row in rows}

    def advance_head(self) -> None:
        """Check that the database reaches the head, then move the head to its end. Nothing may be uncommitted."""
        head = self._checked_head()
        if (ends := self._walk(head)) != head:
            self._head.write(ends)

    def verify(self) -> int:
        self._checked_head()
        return self.check_links()

    def check_links(self) -> int:
        """As `verify`, for a copy, which the head may have passed."""
        if self._store.find("audit", id=Between(-(1 << 63), 0), limit=1):
            raise damaged("Audit entry 1 was altered: others were put before it")
        return sum(end.entries for end in self._walk({}).values())

    def _end(self, lane: int) -> Position:
        known: Position | None = self._store.memo.get(("end", lane))
        if known:
            return known
        # Should another writer have drawn this lane too, its entry has our next number, and the store refuses ours.
        if lane != MAIN_LANE and self._own_end and self._own_end[0] == self._store.undos:
            return self._own_end[1]
        rows = self._store.find("audit", id=_rest_of(lane, START), order="-id", limit=1)
        return Position(rows[0]["id"] % LANE_LENGTH, rows[0]["link"]) if rows else START

    def _link(self, last: Position, row: Row) -> bytes:
        return self._chain_key.tag(last.link, row["id"], row["subject"], row["sequence"], row["changes"], row["sealed"])

    def _checked_head(self) -> dict[int, Position]:
        head = self._head.read()
        for lane, end in head.items():
            number = lane * LANE_LENGTH + end.entries
            if (self._store.get("audit", number) or {}).get("link") != end.link:
                raise damaged(f"The audit trail has lost entry {number}: it was cut short, or the database rolled back")
        return head

    def _lanes(self) -> Iterator[int]:
        passed = 0
        while rows := self._store.find("audit", id=After(passed), order="id", limit=1):
            yield (lane := (rows[0]["id"] - 1) // LANE_LENGTH)
            passed = _rest_of(lane, START).high

    def _walk(self, starts: Mapping[int, Position]) -> dict[int, Position]:
        """Check each entry after these positions, and return where the lanes end."""
        ends = {}
        for lane in self._lanes():
            end = starts.get(lane, START)
            while rows := self._store.find("audit", id=_rest_of(lane, end), order="id", limit=ROWS_PER_READ):
                for row in rows:
                    if row["link"] != self._link(end, row):
                        raise damaged(f"Audit entry {_rest_of(lane, end).low} was altered, moved or removed")
                    end = Position(end.entries + 1, row["link"])
            ends[lane] = end
        return ends


def _rest_of(lane: int, position: Position) -> Between:
    return Between(lane * LANE_LENGTH + position.entries + 1, min((lane + 1) * LANE_LENGTH, (1 << 63) - 1))


def encode_entry(event: str, details: Mapping[str, object], at: str | None = None) -> bytes:
    try:
        encoded = json.dumps({"at": at or now(), "event": event, "details": dict(details)}).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"The details of {event!r} cannot be stored: {error}", "Pass plain JSON values.") from error
    if len(encoded) > MAX_ENTRY_BYTES:
        raise InputError(f"The details of {event!r} are too long", f"Keep them under {MAX_ENTRY_BYTES >> 20} MiB.")
    return encoded


def read_entry(key: Key, row: Row) -> AuditEntry:
    encoded = key.unseal(row["sealed"], "audit", row["id"], what=f"Audit entry {row['id']}")
    # A referral for a non-finite score must be storable, but JSON has no word for such a number.
    return AuditEntry(row["id"], **json.loads(encoded, parse_constant=lambda _: None))

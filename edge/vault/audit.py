"""The audit trail: sealed entries in a keyed chain, whose end is noted in a file outside the database."""

import hmac
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from biostation.core.errors import InputError
from biostation.core.sealing import Key, damaged, refuse_newer
from biostation.core.storage import write_atomically
from biostation.edge.vault.database import Database, explained
from biostation.edge.vault.records import AuditEntry, now

HEAD_FILE = "audit.head"
HEAD_VERSION = 1
MAX_ENTRY_BYTES = 1 << 20
ENTRIES_PER_READ = 500  # writers get their turn between reads


class Position(NamedTuple):
    number: int
    link: bytes


START = Position(0, b"")


def pseudonym(key: Key) -> bytes:
    """Marks the rows that belong to a key. Once the key is destroyed, nothing ties it to a person."""
    return key.tag("pseudonym")[:16]


class Head:
    """The last entry known to be committed. It may lag behind the database, and never runs ahead."""

    def __init__(self, folder: Path, vault_key: Key) -> None:
        self.path = folder / HEAD_FILE
        self._key = vault_key.derive("audit head")

    def read(self) -> Position:
        position, tag = read_unverified_head(self.path)
        if not hmac.compare_digest(tag, self._key.tag(HEAD_VERSION, *position)):
            raise damaged(f"{self.path} was altered, or belongs to another vault")
        return position

    def write(self, position: Position) -> None:
        tag = self._key.tag(HEAD_VERSION, *position)
        fields = {"version": HEAD_VERSION, "entries": position.number, "link": position.link.hex(), "tag": tag.hex()}
        with explained(self.path):
            write_atomically(self.path, f"{json.dumps(fields)}\n".encode())
            if os.name == "posix" and os.geteuid() == 0:  # a command run with sudo must not lock the service out
                folder = self.path.parent.stat()
                os.chown(self.path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def read_unverified_head(path: Path) -> tuple[Position, bytes]:
    with explained(path):
        try:
            fields = json.loads(path.read_bytes())
            refuse_newer(str(path), fields["version"], HEAD_VERSION)
            return Position(int(fields["entries"]), bytes.fromhex(fields["link"])), bytes.fromhex(fields["tag"])
        except FileNotFoundError:
            raise damaged(f"{path} is missing, so the audit trail may have been cut short") from None
        except (ValueError, KeyError, TypeError, OverflowError):
            raise damaged(f"{path} is damaged") from None


class AuditTrail:
    def __init__(self, database: Database, vault_key: Key) -> None:
        self._database = database
        self._head = Head(database.path.parent, vault_key)
        self._chain_key = vault_key.derive("audit chain")

    def append(self, key: Key, event: str, details: Mapping[str, object], *, revises: bool = False) -> int:
        """Add an entry that only `key` can read, and return its number. `revises` marks a change to a dossier.

        The chain covers the ciphertext, and so outlives the key.
        """
        rows = self._database.run("SELECT number, link FROM audit ORDER BY number DESC LIMIT 1")
        last = Position(*rows[0]) if rows else START
        number, subject = last.number + 1, pseudonym(key)
        sealed = key.seal(_encode(event, details), "audit", number)
        link = self._chain_key.tag(last.link, number, subject, int(revises), sealed)
        self._database.run("INSERT INTO audit VALUES (?, ?, ?, ?, ?)", number, subject, revises, sealed, link)
        return number

    def last_revision(self, key: Key) -> int | None:
        query = "SELECT max(number) FROM audit WHERE subject = ? AND revises = 1"
        number: int | None = self._database.run(query, pseudonym(key))[0][0]
        return number

    def entries(self, key: Key) -> list[AuditEntry]:
        rows = self._database.run("SELECT number, sealed FROM audit WHERE subject = ? ORDER BY number", pseudonym(key))
        return [
            _decode(number, key.unseal(sealed, "audit", number, what=f"Audit entry {number}"))
            for number, sealed in rows
        ]

    def advance_head(self) -> None:
        """Check that the database reaches the head, then move the head to its end.

        Call it with the write lock held and nothing uncommitted, so that the head only moves forward.
        """
        head = self._checked_head()
        end = max(self._walk(head), default=head)
        if end != head:
            self._head.write(end)

    def verify(self) -> int:
        self._checked_head()
        if self._database.run("SELECT 1 FROM audit WHERE number <= ? LIMIT 1", START.number):
            raise damaged("Audit entry 1 was altered: others were put before it")
        return sum(1 for _ in self._walk(START))

    def _checked_head(self) -> Position:
        head = self._head.read()
        stored = self._database.run("SELECT link FROM audit WHERE number = ?", head.number)
        if head != START and stored != [(head.link,)]:
            raise damaged(
                f"The audit trail has lost entry {head.number}: it was cut short, or the database rolled back"
            )
        return head

    def _walk(self, position: Position) -> Iterator[Position]:
        """Check each entry after this position."""
        query = "SELECT number, subject, revises, sealed, link FROM audit WHERE number > ? ORDER BY number LIMIT ?"
        while rows := self._database.run(query, position.number, ENTRIES_PER_READ):
            for number, subject, revises, sealed, link in rows:
                if link != self._chain_key.tag(position.link, number, subject, revises, sealed):
                    raise damaged(f"Audit entry {position.number + 1} was altered, moved or removed")
                position = Position(number, link)
                yield position


def _encode(event: str, details: Mapping[str, object]) -> bytes:
    try:
        encoded = json.dumps({"at": now(), "event": event, "details": dict(details)}).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"The details of {event!r} cannot be stored: {error}", "Pass plain JSON values.") from error
    if len(encoded) > MAX_ENTRY_BYTES:
        raise InputError(f"The details of {event!r} are too long", f"Keep them under {MAX_ENTRY_BYTES >> 20} MiB.")
    return encoded


def _decode(number: int, encoded: bytes) -> AuditEntry:
    # A referral for a non-finite score must be storable, but JSON has no word for such a number.
    return AuditEntry(number, **json.loads(encoded, parse_constant=lambda _: None))

"""The vault's files: making them all or not at all, and unlocking them."""

import hmac
import json
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from biostation.core.errors import InputError
from biostation.core.sealing import Key, damaged, refuse_newer
from biostation.core.storage import write_atomically
from biostation.edge.vault.audit import HEAD_FILE, START, Head, read_unverified_head
from biostation.edge.vault.database import Database, explained
from biostation.edge.vault.key_file import NAME_THE_KEY, locate_key, provide_key, read_key

DATABASE_FILE = "vault.db"
LOCK_FILE = "creation.lock"
DATABASE_VERSION = 1

SCHEMA = f"""
PRAGMA user_version = {DATABASE_VERSION};
CREATE TABLE vault (id TEXT NOT NULL, key_check BLOB NOT NULL, sealed BLOB NOT NULL);
CREATE TABLE clients (lookup BLOB PRIMARY KEY, sealed BLOB NOT NULL);
CREATE TABLE templates (client BLOB, id TEXT, sealed BLOB NOT NULL, PRIMARY KEY (client, id));
CREATE TABLE digests (subject BLOB, digest BLOB, PRIMARY KEY (subject, digest)) WITHOUT ROWID;
CREATE TABLE audit (
    number INTEGER PRIMARY KEY, subject BLOB NOT NULL, revises INTEGER NOT NULL,
    sealed BLOB NOT NULL, link BLOB NOT NULL
);
CREATE INDEX audit_by_subject ON audit (subject, revises);
CREATE TABLE slots (unit TEXT, slot INTEGER, state TEXT NOT NULL, reserved_at_s REAL, PRIMARY KEY (unit, slot));
CREATE INDEX slots_by_state ON slots (state);
CREATE TABLE shelves (
    number INTEGER PRIMARY KEY, shelf TEXT NOT NULL, lookup BLOB NOT NULL UNIQUE, state TEXT NOT NULL,
    owner BLOB, sealed BLOB NOT NULL, residue BLOB
);
CREATE INDEX shelves_in_order ON shelves (shelf);
CREATE INDEX shelves_by_state ON shelves (shelf, state);
CREATE INDEX shelves_by_owner ON shelves (owner);
CREATE TABLE scrubs (number INTEGER PRIMARY KEY AUTOINCREMENT);
"""


class Unlocked(NamedTuple):
    key: Key
    key_file: Path
    live: bool


def holds_vault(folder: Path) -> bool:
    with explained(folder):
        return (folder / DATABASE_FILE).exists()


def create_files(folder: Path, *, live: bool, key_file: Path | None) -> None:
    """Make a vault unless there is one. It begins to exist with its database, which is written last and whole."""
    if holds_vault(folder):
        return
    vault_id = secrets.token_hex(8)
    key_file = locate_key(key_file, folder, vault_id)
    with explained(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        # An empty database is a lock that works on every system and dies with its process.
        (folder / LOCK_FILE).touch(mode=0o600)
        with closing(Database(folder / LOCK_FILE)) as lock, lock.transaction(write=True):
            if holds_vault(folder):
                return
            _refuse_lost_database(folder)
            key = provide_key(key_file).derive("vault", vault_id)
            Head(folder, key).write(START)
            write_atomically(folder / DATABASE_FILE, _new_database(vault_id, key, live))


def unlock(database: Database, key_file: Path | None) -> Unlocked:
    [(version,)] = database.run("PRAGMA user_version")
    refuse_newer(str(database.path), version, DATABASE_VERSION)
    match database.run("SELECT id, key_check, sealed FROM vault"):
        case [(str(vault_id), bytes(key_check), bytes(sealed))] if vault_id.isalnum():
            key_file = locate_key(key_file, database.path.parent, vault_id)
        case _:
            raise damaged(f"{database.path} has lost its header")
    key = read_key(key_file).derive("vault", vault_id)
    if not hmac.compare_digest(key_check, key.tag("key check")):
        raise InputError(f"The key in {key_file} is not the key of {database.path}", NAME_THE_KEY)
    header = json.loads(key.unseal(sealed, "header", version, what=f"The header of {database.path}"))
    return Unlocked(key, key_file, header["live"])


def _refuse_lost_database(folder: Path) -> None:
    """A head at the start is left by a creation that was killed. One further on has had a vault."""
    if (folder / HEAD_FILE).exists() and read_unverified_head(folder / HEAD_FILE)[0] != START:
        raise damaged(f"{folder} has held a vault, but its {DATABASE_FILE} is missing")


def _new_database(vault_id: str, key: Key, live: bool) -> bytes:
    header = key.seal(json.dumps({"live": live}).encode(), "header", DATABASE_VERSION)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as draft:
        draft.executescript(SCHEMA)
        draft.execute("INSERT INTO vault VALUES (?, ?, ?)", (vault_id, key.tag("key check"), header))
        return draft.serialize()

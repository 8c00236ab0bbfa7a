"""The store of a single station: one SQLite file, in which a deleted row leaves no trace.

SQLite's secure_delete zeroes a row where it lies, but not the stale copies left behind when the pages of a tree are
rebalanced. Overflow pages are never rebalanced. So each row that may have to vanish begins with a page of zeros, which
pushes its content into overflow pages.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from biostation.core.errors import VaultError
from biostation.core.sealing import damaged
from biostation.edge.vault.store import NUMBERED_TABLE, TABLES, After, Between, Row, Store

LOCK_WAIT_S = 10.0
PAGE_BYTES = 1024  # small, so that the padding is too
PADDED_TABLES = ("clients", "templates", "shelves")

# The journal is SQLite's default rollback journal: unlike a write-ahead log, it is gone after each commit.
SETTINGS = (
    f"PRAGMA page_size = {PAGE_BYTES}",
    "PRAGMA synchronous = EXTRA",  # the journal's removal is the commit, so that is synced too
    "PRAGMA secure_delete = ON",
    "PRAGMA trusted_schema = OFF",
)

CHECK_ACCESS = "Run as the vault's owner, and check that its disk is writable and has room."
REMEDIES = {
    sqlite3.SQLITE_BUSY: "Another program is holding it. Try again when that has finished.",
    sqlite3.SQLITE_FULL: "Free some space on its disk.",
    sqlite3.SQLITE_IOERR: "Check that its disk is healthy and has room.",
    sqlite3.SQLITE_READONLY: CHECK_ACCESS,
    sqlite3.SQLITE_CANTOPEN: CHECK_ACCESS,
    sqlite3.SQLITE_PERM: CHECK_ACCESS,
}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the errors of SQLite and of the file system into VaultError."""
    try:
        yield
    except OSError as error:
        raise VaultError(f"{path} cannot be used: {error.strerror}", CHECK_ACCESS) from error
    except sqlite3.ProgrammingError:
        raise
    except (sqlite3.Error, UnicodeDecodeError) as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if primary_code in REMEDIES:
            raise VaultError(f"{path} cannot be used: {error}", REMEDIES[primary_code]) from error
        raise damaged(f"{path} is damaged: {error}") from error


class SqliteStore(Store):
    exclusive = True

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path
        self._names_deleted = False
        with explained(path):
            self._connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode=rw",  # never makes a file
                uri=True,
                timeout=LOCK_WAIT_S,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            for setting in SETTINGS:
                self.run(setting)
        except VaultError:
            self.close()
            raise

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    def prepare(self) -> None:
        with self.transaction(write=True):
            for table in TABLES:
                self.run(_definition(table))
                for index in TABLES[table].indexes:
                    self.run(f"CREATE INDEX IF NOT EXISTS {table}_{'_'.join(index)} ON {table} ({', '.join(index)})")

    def find(self, table: str, *, order: str | None = None, limit: int | None = None, **where: object) -> list[Row]:
        columns = ["id", *TABLES[table].columns] + ["number"] * (table == NUMBERED_TABLE)
        condition, values = _condition(where)
        ordering = f"ORDER BY {order.lstrip('-')} {'DESC' if order.startswith('-') else ''}" if order else ""
        query = f"SELECT {', '.join(columns)} FROM {table} WHERE {condition} {ordering} LIMIT ?"
        return [
            dict(zip(columns, row, strict=True)) for row in self.run(query, *values, -1 if limit is None else limit)
        ]

    def count(self, table: str, **where: object) -> int:
        condition, values = _condition(where)
        return int(self.run(f"SELECT count(*) FROM {table} WHERE {condition}", *values)[0][0])

    def insert(self, table: str, row: Row) -> None:
        self.run(_insertion(table, row), *row.values())

    def put(self, table: str, row: Row) -> None:
        changes = ", ".join(f"{column} = excluded.{column}" for column in row if column != "id")
        action = f"UPDATE SET {changes}" if changes else "NOTHING"
        self.run(f"{_insertion(table, row)} ON CONFLICT (id) DO {action}", *row.values())

    def delete(self, table: str, **where: object) -> None:
        condition, values = _condition(where)
        self.run(f"DELETE FROM {table} WHERE {condition}", *values)
        self._names_deleted |= table == "clients"

    def copy_to(self, target: Path) -> None:
        """One consistent copy, page by page. Writers wait meanwhile."""
        with self.transaction(write=False), explained(target), closing(sqlite3.connect(target)) as copy:
            self.count("vault")  # takes the lock, with the usual patience
            copy.execute("PRAGMA synchronous = OFF")
            self._connection.backup(copy)

    def run(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and return its rows."""
        with self.lock, explained(self._path):
            if self.depth:
                self._refuse_if_undone()
            return self._connection.execute(statement, values).fetchall()

    def _refuse_if_undone(self) -> None:
        """After some errors SQLite rolls everything back. The rest of the group must not be stored alone."""
        if not self._connection.in_transaction:
            raise VaultError(f"An earlier error undid this change to {self.name}", "Mend that, and try again.")

    @contextmanager
    def _outer(self, write: bool) -> Iterator[None]:
        self._names_deleted = False
        with self._scope("BEGIN IMMEDIATE" if write else "BEGIN", "COMMIT", "ROLLBACK"):
            yield
            if self._names_deleted:  # an index cannot be padded, and this one holds the digests of names
                self.run("REINDEX clients_lookup")

    @contextmanager
    def _inner(self) -> Iterator[None]:
        with self._scope("SAVEPOINT inner", "RELEASE inner", "ROLLBACK TO inner", "RELEASE inner"):
            yield

    @contextmanager
    def _scope(self, begin: str, commit: str, *undo: str) -> Iterator[None]:
        self.run(begin)
        try:
            yield
            self._refuse_if_undone()
            self.run(commit)
        except BaseException:
            if self._connection.in_transaction:
                for statement in undo:
                    self.run(statement)
            raise


def _definition(table: str) -> str:
    columns = ", ".join(
        ["id INTEGER PRIMARY KEY" if table == "audit" else "id NOT NULL UNIQUE", *TABLES[table].columns]
    )
    if table in PADDED_TABLES:
        columns = f"number INTEGER PRIMARY KEY, padding DEFAULT (zeroblob({PAGE_BYTES})), {columns}"
    if not TABLES[table].columns:
        return f"CREATE TABLE IF NOT EXISTS {table} (id PRIMARY KEY) WITHOUT ROWID"
    return f"CREATE TABLE IF NOT EXISTS {table} ({columns})"


def _insertion(table: str, row: Row) -> str:
    return f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"


def _condition(where: Mapping[str, object]) -> tuple[str, list[object]]:
    terms = ["1"]
    values: list[object] = []
    for column, wanted in where.items():
        match wanted:
            case Between():
                terms.append(f"{column} BETWEEN ? AND ?")
            case After():
                terms.append(f"{column} > ?")
            case list():
                terms.append(f"{column} IN ({', '.join('?' * len(wanted))})")
            case _:
                terms.append(f"{column} = ?")
        values += wanted if isinstance(wanted, tuple | list) else [wanted]
    return " AND ".join(terms), values

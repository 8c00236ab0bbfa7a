"""One SQLite connection: nested transactions, safe for threads, with errors that name a remedy."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biostation.core.errors import VaultError
from biostation.core.sealing import damaged

LOCK_WAIT_S = 10.0

# The journal is SQLite's default rollback journal: unlike a write-ahead log, it is gone after each commit.
SETTINGS = (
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


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.RLock()
        self.depth = 0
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

    def run(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and return its rows."""
        with self.lock, explained(self.path):
            if self.depth and not self._connection.in_transaction:
                # After some errors SQLite rolls everything back. The rest of the group must not be stored alone.
                raise VaultError(f"An earlier error undid this change to {self.path}", "Mend that, and try again.")
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        """All or nothing. An inner one that fails is undone alone."""
        with self.lock:
            if self.depth:
                begin, commit, undo = "SAVEPOINT inner", "RELEASE inner", ["ROLLBACK TO inner", "RELEASE inner"]
            else:
                begin, commit, undo = "BEGIN IMMEDIATE" if write else "BEGIN", "COMMIT", ["ROLLBACK"]
            self.run(begin)
            self.depth += 1
            try:
                yield
                self.run(commit)
            except BaseException:
                if self._connection.in_transaction:
                    for statement in undo:
                        self.run(statement)
                raise
            finally:
                self.depth -= 1

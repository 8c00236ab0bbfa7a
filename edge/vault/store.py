"""What the vault asks of a database: rows, indexes and transactions. A store sees nothing but sealed values."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

from biostation.core.errors import VaultError

Row: TypeAlias = dict[str, Any]
Item = TypeVar("Item")
CLIENTS_PER_WRITE = 25  # in a job on all of them
ROWS_PER_READ = 200  # writers get their turn between reads


class Table(NamedTuple):
    """Besides these columns, each row has a unique `id`."""

    columns: tuple[str, ...]
    indexes: tuple[tuple[str, ...], ...] = ()


TABLES = {
    "vault": Table(("version", "key_check", "sealed")),
    "clients": Table(("lookup", "sealed"), (("lookup",),)),
    "templates": Table(("subject", "sealed"), (("subject",),)),
    "digests": Table(()),
    "audit": Table(("subject", "sequence", "changes", "sealed", "link"), (("subject", "sequence"), ("changes", "id"))),
    "slots": Table(("unit", "slot", "state", "reserved_at_s"), (("unit",), ("state",))),
    "shelves": Table(
        ("shelf", "state", "owner", "guest", "put_at_s", "sealed", "residue"),
        (("shelf", "number"), ("shelf", "state", "number"), ("owner", "shelf", "number")),
    ),
}
# In the memo, it skips reads whose only job is to find a row that the commit would collide with anyway: a known
# request's answer, or an audit entry newer than the client's record.
HOPEFUL = "hopeful"
NUMBERED_TABLE = "shelves"  # the store gives each new row a rising `number`


class Between(NamedTuple):
    """A condition on a column, with both ends included. A list is one too: any of its values."""

    low: Any
    high: Any


class After(NamedTuple):
    value: Any


class Contention(VaultError):
    """Another writer came first. Nothing was stored, and the whole transaction can be tried again."""


class StoreUnavailable(VaultError):
    """The database is out of reach. A commit that was under way may or may not have been stored."""


class Store(ABC):
    """Threads take turns on one store."""

    exclusive: ClassVar[bool]  # whether writers wait for each other, and so never meet Contention

    def __init__(self, name: str) -> None:
        self.name = name  # for messages
        self.lock = threading.RLock()
        self.depth = 0
        self.memo: dict[object, Any] = {}  # what holds until the transaction ends, or a part of it is undone
        self.undos = 0

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        """All or nothing, on one consistent view. An inner one that fails is undone alone, or spoils the outer."""
        with self.lock:
            scope = self._inner() if self.depth else self._outer(write)
            try:
                with scope:
                    self.depth += 1
                    try:
                        yield
                    finally:
                        self.depth -= 1
            except BaseException:
                self.undos += 1
                self.memo.clear()
                raise
            finally:
                if not self.depth:
                    self.memo.clear()

    def get(self, table: str, identity: object) -> Row | None:
        return next(iter(self.find(table, id=identity, limit=1)), None)

    def batches(self, table: str, order: str = "id", **where: object) -> Iterator[list[Row]]:
        """Every matching row, a few at a time, in the order of a unique column."""
        rows = self.find(table, order=order, limit=ROWS_PER_READ, **where)
        while rows:
            yield rows
            rows = self.find(table, order=order, limit=ROWS_PER_READ, **where, **{order: After(rows[-1][order])})

    @abstractmethod
    def find(self, table: str, *, order: str | None = None, limit: int | None = None, **where: object) -> list[Row]:
        """`order` is a column, with a minus before it for the highest first."""

    @abstractmethod
    def count(self, table: str, **where: object) -> int: ...

    @abstractmethod
    def insert(self, table: str, row: Row) -> None:
        """Add a row whose id is new."""

    @abstractmethod
    def put(self, table: str, row: Row) -> None:
        """Add a row, or replace the one with its id."""

    @abstractmethod
    def delete(self, table: str, **where: object) -> None: ...

    @abstractmethod
    def prepare(self) -> None:
        """Make the tables and indexes that are missing."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _outer(self, write: bool) -> AbstractContextManager[None]: ...

    @abstractmethod
    def _inner(self) -> AbstractContextManager[None]: ...


def in_groups(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while group := list(islice(remaining, size)):
        yield group


def copy_rows(source: Store, target: Store) -> None:
    """Fill an empty store with one consistent view of another. The header goes last: without it, nothing opens."""
    with source.transaction(write=False):
        for table in reversed(TABLES):
            for rows in source.batches(table):
                with target.transaction(write=True):
                    for row in rows:
                        target.insert(table, row)

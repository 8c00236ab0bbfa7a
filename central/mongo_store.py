"""The vault's store in a MongoDB replica set, which many workers share.

Nobody waits for a lock: of two transactions that write one document, the later fails and is tried again. Writes are
held back until the commit, or until their collection is read, and then go in one round trip.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from pymongo import ASCENDING, DESCENDING, DeleteMany, InsertOne, MongoClient, UpdateOne, WriteConcern
from pymongo.client_session import ClientSession
from pymongo.errors import (
    ClientBulkWriteException,
    ConfigurationError,
    ConnectionFailure,
    PyMongoError,
)
from pymongo.read_concern import ReadConcern

from biostation.core.errors import InputError, VaultError
from biostation.edge.vault.store import (
    NUMBERED_TABLE,
    TABLES,
    After,
    Between,
    Contention,
    Row,
    Store,
    StoreUnavailable,
)

PATIENCE_MS = 5000
DURABLE = WriteConcern("majority", wtimeout=PATIENCE_MS, j=True)
MONGODB_8_WIRE_VERSION = 25  # the first with one bulk write for several collections
UNIQUE_INDEX = ("subject", "sequence")  # nothing can be built on a record that was rolled back
LOST_RACE_CODES = {112, 11000}  # WriteConflict, DuplicateKey
REFUSED_CODES = {13, 18}  # Unauthorized, AuthenticationFailed


class Write(NamedTuple):
    table: str
    replaced_id: object  # of a put, which a later put of the same row makes needless
    operation: InsertOne[Row] | UpdateOne | DeleteMany


class MongoStore(Store):
    exclusive = False

    def __init__(self, url: str) -> None:
        try:
            self._client: MongoClient[Row] = MongoClient(
                url, serverSelectionTimeoutMS=PATIENCE_MS, connectTimeoutMS=PATIENCE_MS, socketTimeoutMS=6 * PATIENCE_MS
            )
            # Only what would survive a crash is read, so that the audit head never runs ahead.
            self._database = self._client.get_default_database(
                write_concern=DURABLE, read_concern=ReadConcern("majority")
            )
        except (ConfigurationError, ValueError, OSError):  # their text may quote the password
            cause = "The MongoDB address is not valid, names no database, or names a file that cannot be read"
            raise InputError(cause, "Write it as mongodb://USER:PASSWORD@HOST:PORT/DATABASE.") from None
        super().__init__(f"The MongoDB database {self._database.name}")
        self._tables = {table: self._database[table] for table in TABLES}
        self._session: ClientSession | None = None
        self._held: list[Write] = []
        self._sent = 0
        self._spoilt: VaultError | None = None

    def close(self) -> None:
        self._client.close()

    def prepare(self) -> None:
        with self._explained():
            hello = self._database.command("hello")
            if "setName" not in hello or hello["maxWireVersion"] < MONGODB_8_WIRE_VERSION:
                remedy = "Use MongoDB 8.0 or newer, started with --replSet. One member is enough."
                raise InputError(f"{self.name} is not on a replica set, or its server is too old", remedy)
            for table, collection in self._tables.items():
                collection.create_index("_id")  # makes the collection, which would otherwise hold up a transaction
                for index in TABLES[table].indexes:
                    collection.create_index(list(map(_field, index)), unique=index == UNIQUE_INDEX)

    def find(self, table: str, *, order: str | None = None, limit: int | None = None, **where: object) -> list[Row]:
        sort = [(_field(order.lstrip("-")), DESCENDING if order.startswith("-") else ASCENDING)] if order else None
        with self._reading(table):
            found = self._tables[table].find(_filter(where), sort=sort, limit=limit or 0, session=self._session)
            return [{"id": document.pop("_id"), **document} for document in found]

    def count(self, table: str, **where: object) -> int:
        with self._reading(table):
            return self._tables[table].count_documents(_filter(where), session=self._session)

    def insert(self, table: str, row: Row) -> None:
        document = _numbering(table) | {_field(column): value for column, value in row.items()}
        self._hold(Write(table, None, InsertOne(document, namespace=self._tables[table].full_name)))

    def put(self, table: str, row: Row) -> None:
        update = {"$set": {column: value for column, value in row.items() if column != "id"}}
        if numbering := _numbering(table):
            update["$setOnInsert"] = numbering
        operation = UpdateOne({"_id": row["id"]}, update, upsert=True, namespace=self._tables[table].full_name)
        self._hold(Write(table, row["id"], operation))

    def delete(self, table: str, **where: object) -> None:
        self._hold(Write(table, None, DeleteMany(_filter(where), namespace=self._tables[table].full_name)))

    @contextmanager
    def _outer(self, write: bool) -> Iterator[None]:
        # A snapshot session reads one consistent view, and needs no commit.
        with self._client.start_session(snapshot=not write, causal_consistency=False) as session:
            self._session = session
            try:
                if write:
                    session.start_transaction(ReadConcern("snapshot"), DURABLE)
                yield
                if write:
                    with self._explained():
                        self._flush()
                        session.commit_transaction()
            finally:
                self._session, self._held, self._spoilt = None, [], None

    @contextmanager
    def _inner(self) -> Iterator[None]:
        """MongoDB has no savepoints: only writes that are still held back can be undone alone."""
        earlier = self._sent + len(self._held)
        try:
            yield
        except BaseException:
            if self._sent > earlier and not self._spoilt:
                self._spoilt = VaultError(
                    f"An earlier error undid this change to {self.name}", "Mend it, and try again."
                )
            del self._held[max(earlier - self._sent, 0) :]
            raise

    def _hold(self, write: Write) -> None:
        if not self._session or not self._session.in_transaction:
            raise RuntimeError("A write needs a transaction that writes")
        self._held.append(write)

    def _flush(self) -> None:
        last_puts = {(write.table, write.replaced_id): write for write in self._held}
        needed = [each for each in self._held if each.replaced_id is None or last_puts[each[:2]] is each]
        self._sent, self._held = self._sent + len(self._held), []
        if needed:
            needed.sort(key=lambda write: write.table)  # the server takes a run of inserts as one
            self._client.bulk_write([write.operation for write in needed], session=self._session)

    @contextmanager
    def _reading(self, table: str) -> Iterator[None]:
        with self.lock, self._explained():
            if any(write.table == table for write in self._held):
                self._flush()
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Any error ends the transaction on the server, so it is raised again if the caller carries on."""
        if self._spoilt:
            raise self._spoilt
        try:
            yield
        except PyMongoError as error:
            translated = self._translated(error)
            self._spoilt = translated if self._session else None
            raise translated from error

    def _translated(self, error: PyMongoError) -> VaultError:
        cause: Any = error.error or error if isinstance(error, ClientBulkWriteException) else error
        codes = {getattr(cause, "code", None), *(each["code"] for each in getattr(error, "write_errors", None) or ())}
        if codes & LOST_RACE_CODES:
            return Contention(f"{self.name} is being changed by others", "Try again.")
        if codes & REFUSED_CODES:
            return VaultError(f"{self.name} refuses this account", "Check its password, and its role readWrite.")
        kind = (
            "cannot be reached" if isinstance(cause, ConnectionFailure) else f"failed with code {min(codes, key=str)}"
        )
        return StoreUnavailable(f"{self.name} {kind}", "Check that MongoDB is running and has a primary, and its log.")


def _numbering(table: str) -> Row:
    return {"number": time.time_ns()} if table == NUMBERED_TABLE else {}


def _field(column: str) -> str:
    return "_id" if column == "id" else column


def _filter(where: Mapping[str, object]) -> dict[str, object]:
    return {_field(column): _condition(wanted) for column, wanted in where.items()}


def _condition(wanted: object) -> object:
    match wanted:
        case Between(low, high):
            return {"$gte": low, "$lte": high}
        case After(value):
            return {"$gt": value}
        case list():
            return {"$in": wanted}
        case _:
            return {"$eq": wanted}

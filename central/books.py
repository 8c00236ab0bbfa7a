"""What the workers share beside the vault: used nonces, the stations' reports and daily counts. No client is in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from pymongo import MongoClient, WriteConcern
from pymongo.errors import DuplicateKeyError, PyMongoError

from biostation.core.clock import wall_time
from biostation.edge.vault.store import StoreUnavailable

PATIENCE_MS = 2000
KEPT = {"nonces": timedelta(minutes=10), "tallies": timedelta(days=90)}  # a nonce far outlives its envelope


class Books:
    """No write waits for the disk. If a crash loses a nonce, the vault still carries its request out only once."""

    def __init__(self, url: str) -> None:
        self._client = MongoClient[dict[str, Any]](
            url, serverSelectionTimeoutMS=PATIENCE_MS, connectTimeoutMS=PATIENCE_MS, socketTimeoutMS=15 * PATIENCE_MS
        )
        database = self._client.get_default_database(write_concern=WriteConcern(1))
        self._nonces, self._tallies, self._reports = database.nonces, database.tallies, database.reports

    def close(self) -> None:
        self._client.close()

    def prepare(self) -> None:
        with _explained():
            for collection in (self._nonces, self._tallies):
                collection.create_index("at", expireAfterSeconds=int(KEPT[collection.name].total_seconds()))

    def is_new(self, nonce: bytes) -> bool:
        """True for the first worker that asks, and only once."""
        with _explained():
            try:
                self._nonces.insert_one({"_id": nonce, "at": wall_time()})
            except DuplicateKeyError:
                return False
        return True

    def count(self, station: str, counts: Mapping[str, int]) -> None:
        today = _midnight()
        change = {"$inc": dict(counts), "$setOnInsert": {"station": station, "at": today}}
        with _explained():
            self._tallies.update_one({"_id": f"{station} {today:%F}"}, change, upsert=True)

    def counts(self, days: int) -> dict[str, Counter[str]]:
        """By station, over today and the days before it."""
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        with _explained():
            for tally in self._tallies.find({"at": {"$gt": _midnight() - timedelta(days)}}, {"_id": 0, "at": 0}):
                station = tally.pop("station")
                totals[station].update(tally)
        return totals

    def file_report(self, station: str, report: bytes) -> None:
        with _explained():
            self._reports.replace_one({"_id": station}, {"at": wall_time(), "report": report}, upsert=True)

    def reports(self) -> dict[str, tuple[datetime, bytes]]:
        with _explained():
            return {each["_id"]: (each["at"].replace(tzinfo=UTC), each["report"]) for each in self._reports.find()}


def _midnight() -> datetime:
    return wall_time().replace(hour=0, minute=0, second=0, microsecond=0)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PyMongoError as error:
        cause = f"MongoDB cannot be used ({type(error).__name__})"
        raise StoreUnavailable(cause, "Check that it is running and has a primary, and its log.") from None

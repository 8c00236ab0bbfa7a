"""What the workers share beside the vault: used nonces, the stations' reports and daily counts. No client is in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from pymongo import MongoClient, UpdateOne, WriteConcern
from pymongo.errors import BulkWriteError, PyMongoError

from biostation.core.clock import wall_time
from biostation.edge.vault.store import StoreUnavailable

PATIENCE_MS = 2000
DUPLICATE_KEY = 11000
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

    def repeats(self, nonces: Sequence[bytes]) -> set[int]:
        """The places of those that any worker has asked about before, or that stand earlier in the list."""
        now = wall_time()
        with _explained():
            try:
                self._nonces.insert_many([{"_id": nonce, "at": now} for nonce in nonces], ordered=False)
            except BulkWriteError as error:
                refused = error.details["writeErrors"]
                if {each["code"] for each in refused} != {DUPLICATE_KEY}:
                    raise
                return {each["index"] for each in refused}
        return set()

    def count(self, by_station: Mapping[str, Mapping[str, int]]) -> None:
        today = _midnight()
        changes = [
            UpdateOne(
                {"_id": f"{station} {today:%F}"},
                {"$inc": dict(counts), "$setOnInsert": {"station": station, "at": today}},
                upsert=True,
            )
            for station, counts in by_station.items()
        ]
        with _explained():
            self._tallies.bulk_write(changes)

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

"""Destroys what has been kept for as long as it may be."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from biostation.core.clock import EARLIEST_YEAR, wall_time
from biostation.core.settings.retention import RetentionSettings
from biostation.edge.vault.base import ANSWERS_SHELF
from biostation.edge.vault.dossier import Dossier, month_of
from biostation.edge.vault.records import Purpose
from biostation.edge.vault.store import CLIENTS_PER_WRITE, in_groups
from biostation.edge.vault.vault import Vault

# An earlier stamp comes from a box that had lost the time, and tells nothing of a thing's age.
EARLIEST = datetime(EARLIEST_YEAR, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Expired:
    clients: int
    histories: int  # of the clients who stay, those whose oldest months went
    sessions: int
    outbox: int
    calibration_records: int

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        counts = (f"{name.replace('_', ' ')} ({count})" for name, count in vars(self).items() if count)
        return ", ".join(counts) or "nothing"


def apply_retention(vault: Vault, limits: RetentionSettings, *, dry_run: bool = False) -> Expired:
    def ago(days: int) -> datetime:
        return wall_time() - timedelta(days=days)

    def idle(dossier: Dossier) -> bool:
        days = limits.clients_days
        return days is not None and EARLIEST <= datetime.fromisoformat(dossier.last_seen_at) < ago(days)

    def expire(names: list[str]) -> None:
        for dossier in filter(None, map(vault.dossiers.find, names)):  # they may have come in since
            if idle(dossier):
                vault.erase(dossier.name)
            elif periods := _expired_periods(dossier, ago(limits.history_days)):
                through = dossier.periods[periods - 1].month
                del dossier.periods[:periods]
                vault.dossiers.log(dossier, "history expired", {"through": through})

    leaving, ageing = [], []
    for dossier in vault.dossiers.all():
        if idle(dossier):
            leaving.append(dossier.name)
        elif _expired_periods(dossier, ago(limits.history_days)):
            ageing.append(dossier.name)
    for names in in_groups([] if dry_run else leaving + ageing, CLIENTS_PER_WRITE):
        vault.atomically(partial(expire, names))
    expired = Expired(
        clients=len(leaving),
        histories=len(ageing),
        sessions=sum(
            vault.shelf(name).expire(EARLIEST, ago(limits.sessions_days), dry_run=dry_run)
            for name in ("sessions", ANSWERS_SHELF)
        ),
        outbox=vault.shelf("outbox").expire(EARLIEST, ago(limits.outbox_days), dry_run=dry_run),
        calibration_records=vault.records_shelf(Purpose.CALIBRATION).expire(
            EARLIEST, ago(limits.calibration_days), dry_run=dry_run
        ),
    )
    # A station knows the centre's clients by name only to find their sessions and messages when they are erased.
    vault.shelf("guests").expire(EARLIEST, ago(max(limits.sessions_days, limits.outbox_days) + 1), dry_run=dry_run)
    if expired and not dry_run:
        vault.record_event("retention applied", details=vars(expired))
    return expired


def _expired_periods(dossier: Dossier, cutoff: datetime) -> int:
    """How many of the first periods ended before the cutoff. An undated one goes with the next that has a date."""
    expired = 0
    for number, period in enumerate(dossier.periods, 1):
        if period.month >= month_of(cutoff.isoformat()):
            break
        if period.month >= month_of(EARLIEST.isoformat()):
            expired = number
    return expired

"""What a running service does for its vault: backups, the list of removals and retention."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from biostation.core.clock import clock_synchronised, wall_time
from biostation.core.errors import BiostationError, InputError, VaultError
from biostation.edge.vault import Vault
from biostation.edge.vault.records import now
from biostation.edge.vault.recovery import has_recovery_key
from biostation.edge.vault.removals import destinations, lives_in, publish_removals, unreachable
from biostation.edge.vault.retention import apply_retention
from biostation.edge.vault.rotation import key_status
from biostation.edge.verifier.home import Home
from biostation.workflows.backups.making import (
    configured_folder,
    make_backup,
    no_backup_folder,
    no_recovery_key,
    out_of_reach,
    own_backups,
)

RETENTION_EVERY = timedelta(days=1)
PERIODS_UNTIL_OVERDUE = 2


def run_due_jobs(home: Home) -> None:
    """Call it about once a minute. Each job gets its turn, and then the first failure is raised."""
    failures = []
    with Vault.open(home.vault.folder, key_file=home.vault.key_file) as vault:  # sessions keep theirs to themselves
        for job in (_anchor, _expire, _publish, _back_up):
            try:
                job(replace(home, vault=vault))
            except BiostationError as error:
                failures.append(error)
    if failures:
        raise failures[0]


def backup_problems(home: Home) -> list[BiostationError]:
    """What stands between this home and a restore. A test home needs no backups unless it asks for them."""
    vault, folder = home.vault, configured_folder(home)
    problems: list[BiostationError] = []
    if key_status(vault).rotation_unfinished:
        problems.append(VaultError("A rotation of the key was cut short", "Run `biostation keys rotate` again."))
    problems += filter(None, (out_of_reach(home, each) for each in destinations(vault).folders))
    if folder is None:
        return problems + [no_backup_folder()] * vault.live
    if not has_recovery_key(vault):
        return [*problems, no_recovery_key()]
    if _backup_due(home, folder, PERIODS_UNTIL_OVERDUE):
        problems.append(VaultError(f"{folder} has no recent backup", "Run `biostation backup`, which says what fails."))
    elif vault.live and folder.stat().st_dev == vault.folder.stat().st_dev:
        problems.append(InputError(f"The backups in {folder} are on the station's own disk", "Mount another there."))
    others = (other for other in destinations(vault).folders if other != folder)
    return problems + [unreachable(other) for other in others if not lives_in(other, vault.keyring.header.id)]


def _anchor(home: Home) -> None:
    home.vault.anchor_audit()


def _publish(home: Home) -> None:
    publish_removals(home.vault)


def _expire(home: Home) -> None:
    """A wrong clock could erase everyone, so it must be known to be right."""
    jobs = home.vault.shelf("jobs")
    last = jobs.get("retention")
    if clock_synchronised() and (last is None or _older(datetime.fromisoformat(last["at"]), RETENTION_EVERY)):
        apply_retention(home.vault, home.config.retention)
        home.vault.atomically(lambda: jobs.put("retention", {"at": now()}))


def _back_up(home: Home) -> None:
    if (folder := configured_folder(home)) and _backup_due(home, folder):
        make_backup(home)


def _backup_due(home: Home, folder: Path, periods: int = 1) -> bool:
    made = own_backups(home.vault, folder)
    return not made or _older(made[-1].made_at, periods * timedelta(hours=home.config.backups.every_hours))


def _older(moment: datetime, age: timedelta) -> bool:
    return abs(wall_time() - moment) >= age  # either way, so that a step of the clock stalls nothing

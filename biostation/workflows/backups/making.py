"""`backup`: one consistent copy of a home, while the station runs."""

import os
import shlex
import stat
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from biostation.core.clock import wall_time
from biostation.core.errors import InputError, VaultError
from biostation.core.storage import make_folder
from biostation.edge.vault import Vault
from biostation.edge.vault.audit import AuditTrail
from biostation.edge.vault.folder import DATABASE_FILE, draft_database, locked
from biostation.edge.vault.keyring import Keyring
from biostation.edge.vault.records import now
from biostation.edge.vault.recovery import recipients
from biostation.edge.vault.removals import (
    REMOVALS_SHELF,
    Destinations,
    destinations,
    publish_removals,
    set_destinations,
)
from biostation.edge.vault.sqlite_store import SqliteStore
from biostation.edge.vault.store import copy_rows
from biostation.edge.verifier.home import VAULT_NAME, Home
from biostation.workflows.backups.archive import Backup, Manifest, backups_in, write_archive

# Recordings are raw samples, of which no erasure knows. The rest matters only to running processes.
LEFT_OUT = ("*.mcap", ".*", "*.lock", "*.log", "loans", "desk.holder", "survey.*")
DATABASES = (VAULT_NAME, "servers/mongod", "servers/rabbitmq")  # a copy of their files would be torn


@dataclass(frozen=True)
class BackedUp:
    file: Path
    size_bytes: int
    deleted: list[Path]


def configured_folder(home: Home) -> Path | None:
    named = home.config.backups.folder
    return (home.folder / named.expanduser()).resolve() if named else None


def own_backups(vault: Vault, folder: Path) -> list[Backup]:
    return backups_in(folder, vault.keyring.header.id, destinations(vault).life)


def make_backup(home: Home, folder: Path | None = None) -> BackedUp:
    """Into `folder`, or the one in station.toml. The oldest ones there go, and the folder gets a list of removals."""
    vault, folder = home.vault, _usable(home, folder.expanduser().resolve() if folder else configured_folder(home))
    if not (keys := recipients(vault)):
        raise no_recovery_key()
    with locked(vault.folder, "backup"), draft_database(vault.folder / "draft.db") as copy:
        vault.anchor_audit()  # a vault that was tampered with must not push the good backups out
        life = vault.atomically(lambda: _change_destinations(vault, add=folder)).life
        earlier = own_backups(vault, folder)
        number = earlier[-1].number + 1 if earlier else 1
        backup = Backup(life, number, wall_time(), vault.keyring.header.id, folder)
        manifest = _copy_vault(vault, copy, life)
        try:
            write_archive(backup, keys[-1], manifest, {f"{VAULT_NAME}/{DATABASE_FILE}": copy} | _files_of(home.folder))
        except OSError as error:
            cause = f"No backup was made in {folder}: {error.filename or 'writing'}: {error.strerror}"
            raise VaultError(cause, "Check its space and permissions.") from error
        publish_removals(vault, only=folder)
        surplus = [each.path for each in [*earlier, backup][: -home.config.backups.keep]]
        for path in surplus:
            path.unlink()
    vault.record_event("backup made", details={"file": backup.path.name})
    return BackedUp(backup.path, backup.path.stat().st_size, surplus)


def forget_folder(vault: Vault, folder: Path) -> None:
    """Stop keeping a list of removals there."""
    folder, known = folder.expanduser().resolve(), destinations(vault).folders
    if folder not in known:
        raise InputError(f"{folder} has had no backup", f"Name one that has: {', '.join(map(str, known)) or 'none'}.")
    vault.atomically(lambda: _change_destinations(vault, drop=folder))


def out_of_reach(home: Home, folder: Path) -> VaultError | None:
    """Root can back up into a folder where the service cannot write, whose list would then miss later erasures."""
    with suppress(OSError):  # a folder that is away is another problem
        owner, status = home.folder.stat().st_uid, folder.stat()
        if owner not in (0, status.st_uid) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            quoted = shlex.quote(str(folder))
            return VaultError(
                f"The station may not write in {folder}, so the backups there will not learn of later erasures",
                f"If it is for backups alone, run `chown -R {owner} {quoted}`. "
                f"To give it up, run `biostation backup --forget {quoted}`.",
            )
    return None


def no_recovery_key() -> InputError:
    return InputError("There is no recovery key, so no backup can be made", "Run `biostation keys recovery`.")


def no_backup_folder() -> InputError:
    return InputError("No folder is named for backups", "Set `folder` under [backups] in station.toml.")


def _usable(home: Home, folder: Path | None) -> Path:
    if folder is None:
        raise no_backup_folder()
    if folder.is_relative_to(home.folder.resolve()):
        raise InputError(f"{folder} is inside the home, and would be lost with it", "Name a folder on another disk.")
    try:
        folder.parent.stat()
        make_folder(folder)
    except OSError as error:
        raise InputError(f"{folder} cannot take backups: {error.strerror}", "Check that its disk is mounted.") from None
    return folder


def _change_destinations(vault: Vault, add: Path | None = None, drop: Path | None = None) -> Destinations:
    chosen = destinations(vault)
    chosen.folders = [folder for folder in dict.fromkeys([*chosen.folders, add]) if folder and folder != drop]
    set_destinations(vault, chosen)
    return chosen


def _copy_vault(vault: Vault, path: Path, life: str) -> Manifest:
    """Copy the database, check the copy, and describe it."""
    if isinstance(vault.store, SqliteStore):
        vault.store.copy_to(path)
    with closing(SqliteStore(path)) as copy:
        if not isinstance(vault.store, SqliteStore):
            copy.run("PRAGMA synchronous = OFF")
            copy.prepare()
            copy_rows(vault.store, copy)
        if copy.run("PRAGMA quick_check") != [("ok",)]:
            raise VaultError(f"{vault.store.name} is damaged, so no backup was made", "Restore the last backup.")
        header = Keyring(copy, vault.folder, vault.key_file).header
        AuditTrail(copy, vault.folder, header.root).check_links()  # or a restore would be the first to find out
        return Manifest(made_at=now(), life=life, removals=copy.count("shelves", shelf=REMOVALS_SHELF), header=header)


def _files_of(home: Path) -> dict[str, Path]:
    """Listed after the vault is copied, so that the model of every template is among them."""
    files: dict[str, Path] = {}
    for folder, subfolders, names in os.walk(home):
        subfolders[:] = [name for name in subfolders if _wanted(Path(folder, name).relative_to(home))]
        found = {Path(folder, name).relative_to(home): Path(folder, name) for name in names}
        files |= {name.as_posix(): path for name, path in found.items() if _wanted(name) and path.is_file()}
    return files


def _wanted(name: Path) -> bool:
    return name.as_posix() not in DATABASES and not any(map(name.match, LEFT_OUT))

"""`restore`: a home from a backup and the recovery key, without what has been erased or withdrawn since."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from biostation.core.errors import InputError
from biostation.core.storage import sync_folder, write_atomically
from biostation.edge.vault import Vault, locate_key
from biostation.edge.vault.folder import DATABASE_FILE, note_address, server_store
from biostation.edge.vault.head import Head
from biostation.edge.vault.key_file import provide_key
from biostation.edge.vault.recovery import RecoveryKey
from biostation.edge.vault.removals import (
    REMOVALS_SHELF,
    Destinations,
    RemovalList,
    list_path,
    lives_in,
    read_list,
    set_destinations,
)
from biostation.edge.vault.sqlite_store import SqliteStore
from biostation.edge.vault.store import TABLES, copy_rows
from biostation.edge.verifier.home import CONFIG_NAME, FIRST_BOOT_NAME, VAULT_NAME, config_of, key_file_of
from biostation.workflows.backups.archive import Manifest, backups_in, extract_archive

STAGE_NAME = ".restoring"
QUESTION = "Erasures and withdrawals are known up to {}. Is it certain that there were none later?"
FIND_THE_LIST = "Without it, erased clients could come back. Put it beside the backup, or name its folder with --lists."


@dataclass(frozen=True)
class Restored:
    backup: Path
    made_at: str
    removals_complete_at: list[str]  # for the station that made the backup, then for each copy restored from it
    removals_applied: int
    clients: int
    key_file: Path


def restore(
    source: Path,
    key: RecoveryKey,
    home: Path,
    *,
    confirm: Callable[[str], None],
    list_folders: Sequence[Path] = (),
    key_file: Path | None = None,
    url: str | None = None,
) -> Restored:
    """Nothing is in the home until all is checked.

    No file can prove that it is the newest of its kind. So `confirm` is given a question, and raises unless somebody
    vouches that no removal came after the lists.
    """
    backup, stage = _chosen_backup(source), home / STAGE_NAME
    _begin(home, stage)
    try:
        manifest = extract_archive(backup, key, stage)
        lists = _lists_of_removals(manifest, key, [backup.parent, *list_folders])
        complete_at = [each.complete_at for each in lists]
        confirm(QUESTION.format(" and, for a restored copy, ".join(complete_at)))
        key_file = _give_master_key(stage, home, manifest, key_file)
        with Vault.open(stage / VAULT_NAME, key_file=key_file) as vault:
            vault.anchor_audit()
            applied = vault.atomically(lambda: _catch_up(vault, lists, backup))
            clients = vault.store.count("clients")
        if url:
            _hand_to_server(stage / VAULT_NAME, url)
    except BaseException:
        shutil.rmtree(stage)
        raise
    for path in sorted(stage.iterdir(), key=lambda path: path.name == VAULT_NAME):  # a home exists once its vault does
        path.replace(home / path.name)
    stage.rmdir()
    (home / FIRST_BOOT_NAME).unlink(missing_ok=True)
    sync_folder(home)
    return Restored(backup, manifest.made_at, complete_at, applied, clients, key_file)


def _chosen_backup(source: Path) -> Path:
    if source.is_file():
        return source
    if not (backups := backups_in(source)):
        raise InputError(f"There is no backup at {source}", "Name a .backup file, or the folder that holds them.")
    if len({(each.vault_id, each.life) for each in backups}) > 1:
        raise InputError(f"{source} holds the backups of several stations", "Name one .backup file.")
    return backups[-1].path


def _begin(home: Path, stage: Path) -> None:
    if home.exists() and (not home.is_dir() or {path.name for path in home.iterdir()} - {STAGE_NAME, FIRST_BOOT_NAME}):
        raise InputError(
            f"{home} is not empty", "Stop the station and move it aside, or name a new folder with --home."
        )
    if stage.exists():
        shutil.rmtree(stage)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (stage / VAULT_NAME).mkdir(mode=0o700, parents=True)


def _lists_of_removals(manifest: Manifest, key: RecoveryKey, folders: Sequence[Path]) -> list[RemovalList]:
    """The newest of each copy of the vault that has left any file in these folders. The backup's own is first."""
    vault_id, lives, lists = manifest.header.id, set[str](), []
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}", FIND_THE_LIST)
        lives |= lives_in(folder, vault_id)
    for life in [manifest.life, *sorted(lives - {manifest.life})]:
        paths = [list_path(folder, vault_id, life, key.recipient.key_id) for folder in folders]
        if not (found := [read_list(path, key) for path in paths if path.exists()]):
            raise InputError(f"The list of removals {paths[0]} is missing", FIND_THE_LIST)
        if any((each.vault_id, each.life) != (vault_id, life) for each in found):
            raise InputError(f"{paths[0].name} is the list of another station", FIND_THE_LIST)
        lists.append(max(found, key=lambda each: (len(each.removals), each.complete_at)))
    if len(lists[0].removals) < manifest.removals:
        raise InputError("The list of removals is older than the backup", FIND_THE_LIST)
    return lists


def _give_master_key(stage: Path, home: Path, manifest: Manifest, chosen: Path | None) -> Path:
    """Seal the vault's keys under this machine's master key, which is made if there is none."""
    path = locate_key(chosen or key_file_of(home, config_of(stage)), home, manifest.header.id)
    if chosen:
        config = stage / CONFIG_NAME
        settings = tomlkit.parse(config.read_bytes() if config.exists() else "")
        settings["key_file"] = str(path)
        write_atomically(config, tomlkit.dumps(settings).encode())
    with closing(SqliteStore(stage / VAULT_NAME / DATABASE_FILE)) as store:
        store.put("vault", manifest.header.row(provide_key(path)))
    Head(stage / VAULT_NAME, manifest.header.root).write({})
    return path


def _catch_up(vault: Vault, lists: Sequence[RemovalList], backup: Path) -> int:
    set_destinations(vault, Destinations(folders=[backup.parent.resolve()]))
    applied, done = 0, vault.shelf(REMOVALS_SHELF)
    for removal in (removal for listed in lists for removal in listed.removals):
        if done.get(removal.id) is None:
            vault.remove(removal, "restore")
            applied += 1
    for listed in lists:
        for shelf, documents in listed.revocable.items():
            for document in documents:
                if listed is lists[0] or document.get("revoked") or document.get("revoked_at"):
                    vault.shelf(shelf).put(str(document["name"]), document)
    vault.record_event("restored", details={"file": backup.name, "removals_complete_at": lists[0].complete_at})
    return applied


def _hand_to_server(folder: Path, url: str) -> None:
    with closing(SqliteStore(folder / DATABASE_FILE)) as source, closing(server_store(url)) as target:
        if any(target.find(table, limit=1) for table in TABLES):
            raise InputError(f"{target.name} is not empty", "Name a new database.")
        target.prepare()
        copy_rows(source, target)
    note_address(folder, url)
    (folder / DATABASE_FILE).unlink()

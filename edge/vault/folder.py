"""The vault's files: making them all or not at all, and reaching the store that they name."""

import json
import pkgutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from biostation.core.errors import InputError
from biostation.core.sealing import damaged, refuse_newer
from biostation.core.storage import write_atomically
from biostation.edge.vault.head import HEAD_FILE, Head, read_unverified_head
from biostation.edge.vault.key_file import locate_key, provide_key
from biostation.edge.vault.keyring import Header, Keyring
from biostation.edge.vault.sqlite_store import SqliteStore, explained
from biostation.edge.vault.store import Store

DATABASE_FILE = "vault.db"
ADDRESS_FILE = "store.json"
ADDRESS_VERSION = 1
SERVER_STORE = "biostation.central.mongo_store:MongoStore"  # by name: a station runs without it and its library


def holds_vault(folder: Path) -> bool:
    with explained(folder):
        return (folder / DATABASE_FILE).exists() or (folder / ADDRESS_FILE).exists()


def open_store(folder: Path) -> Store:
    if not holds_vault(folder):
        raise InputError(f"There is no vault in {folder}", "Check the name of the home, or enrol a client first.")
    if not (path := folder / ADDRESS_FILE).exists():
        return SqliteStore(folder.absolute() / DATABASE_FILE)
    with explained(path):
        try:
            fields = json.loads(path.read_bytes())
            refuse_newer(str(path), fields["version"], ADDRESS_VERSION)
            url = str(fields["url"])
        except (ValueError, KeyError, TypeError):
            raise damaged(f"{path} is damaged") from None
    return server_store(url)


def server_store(url: str) -> Store:
    try:
        store: Store = pkgutil.resolve_name(SERVER_STORE)(url)
    except ModuleNotFoundError:
        raise InputError("This vault is in MongoDB, but pymongo is missing", "Install biostation[central].") from None
    return store


def note_address(folder: Path, url: str) -> None:
    write_atomically(folder / ADDRESS_FILE, json.dumps({"version": ADDRESS_VERSION, "url": url}).encode())


def create_files(folder: Path, *, live: bool, key_file: Path | None, url: str | None) -> None:
    """Make a vault unless there is one. It begins to exist with its database or address, which is written last."""
    if holds_vault(folder):
        return
    header = Header(live=live)
    key_path = locate_key(key_file, folder, header.id)
    with explained(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        with locked(folder, "creation"):
            if holds_vault(folder):
                return
            _refuse_lost_database(folder)
            if url:
                _create_on_server(folder, url, header, key_file)
                return
            Head(folder, header.root).write({})
            with draft_database(folder / "draft.db") as draft:
                with closing(SqliteStore(draft)) as store:
                    store.prepare()
                    store.insert("vault", header.row(provide_key(key_path)))
                write_atomically(folder / DATABASE_FILE, draft.read_bytes())


@contextmanager
def locked(folder: Path, job: str) -> Iterator[None]:
    """An empty database is a lock that works on every system and dies with its process."""
    path = folder / f"{job}.lock"
    with explained(path), suppress(FileExistsError):
        if not path.exists():
            write_atomically(path, b"", replace=False)
    with closing(SqliteStore(path)) as lock, lock.transaction(write=True):
        yield


@contextmanager
def draft_database(path: Path) -> Iterator[Path]:
    """An empty file, for as long as it is needed. What a killed process left under its name goes first."""
    leftovers = path, path.with_name(f"{path.name}-journal")
    for leftover in leftovers:
        leftover.unlink(missing_ok=True)
    write_atomically(path, b"")
    try:
        yield path
    finally:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)


def _create_on_server(folder: Path, url: str, header: Header, key_file: Path | None) -> None:
    """A database that holds a vault already is joined, which takes that vault's key."""
    with closing(server_store(url)) as store:
        store.prepare()
        with store.transaction(write=True):
            if not store.count("vault"):
                store.insert("vault", header.row(provide_key(locate_key(key_file, folder, header.id))))
        Head(folder, Keyring(store, folder, key_file).root).write({})
    note_address(folder, url)


def _refuse_lost_database(folder: Path) -> None:
    """A head at the start is left by a creation that was killed. One further on has had a vault."""
    if (folder / HEAD_FILE).exists() and read_unverified_head(folder / HEAD_FILE)[0]:
        raise damaged(f"{folder} has held a vault, but its {DATABASE_FILE} is missing")

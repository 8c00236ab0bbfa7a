"""The part of the vault that concerns no one client: opening, transactions, shelves, keys and the audit trail."""

import functools
import logging
import random
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from biostation.core.errors import BiostationError, VaultError
from biostation.core.sealing import Key
from biostation.edge.vault.audit import AuditTrail, encode_entry, read_entry
from biostation.edge.vault.clients import Clients
from biostation.edge.vault.folder import create_files, holds_vault, open_store
from biostation.edge.vault.keyring import Keyring
from biostation.edge.vault.records import AuditEntry
from biostation.edge.vault.shelves import Document, Shelf
from biostation.edge.vault.store import HOPEFUL, Contention, Store, StoreUnavailable

ANSWERS_SHELF = "answers"
STATION = b"station"  # the subject of the entries that belong to no client
CONTENTION_PATIENCE_S = 10.0
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.004, 0.1

log = logging.getLogger(__name__)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
AnyVault = TypeVar("AnyVault", bound="VaultBase")


def atomic(
    method: Callable[Concatenate[AnyVault, Arguments], Result],
) -> Callable[Concatenate[AnyVault, Arguments], Result]:
    """Run it by `atomically`. It may run again, so it must not use up its arguments."""

    @functools.wraps(method)
    def run(vault: AnyVault, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return vault.atomically(lambda: method(vault, *arguments, **options))

    return run


class VaultBase:
    """`store`, `keyring`, `trail` and `dossiers` are for the modules of this package alone."""

    def __init__(self, store: Store, folder: Path, key_file: Path | None) -> None:
        self.folder = folder
        self.store = store
        self.keyring = Keyring(store, folder, key_file)
        self.trail = AuditTrail(store, folder, self.keyring.root)
        self.dossiers = Clients(store, self.keyring, self.trail)
        self._station_key = self.keyring.root.derive("station events")
        self._after_commit: set[Callable[[VaultBase], None]] = set()

    @staticmethod
    def exists(folder: Path) -> bool:
        return holds_vault(folder)

    @classmethod
    def create(cls, folder: Path, *, live: bool, key_file: Path | None = None, url: str | None = None) -> Self:
        """Make a vault, in MongoDB if there is a `url`. One that is there already is opened, so look at its `live`."""
        create_files(folder, live=live, key_file=key_file, url=url)
        return cls.open(folder, key_file=key_file)

    @classmethod
    def open(cls, folder: Path, *, key_file: Path | None = None) -> Self:
        store = open_store(folder)
        try:
            return cls(store, folder.absolute(), key_file)
        except BaseException:
            store.close()
            raise

    @property
    def live(self) -> bool:
        return self.keyring.header.live

    @property
    def key_file(self) -> Path:
        return self.keyring.key_file

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything inside is on disk at the end, or nothing is. On MongoDB it may raise Contention."""
        with self.store.lock:
            if self.store.depth:
                with self.store.transaction(write=True):
                    yield
                return
            self._after_commit = {VaultBase.anchor_audit} if self.store.exclusive else set()
            try:
                with self.store.transaction(write=True):
                    if self.store.exclusive:
                        self.trail.advance_head()  # refuses a shortened trail before anything is built on it
                    yield
            except Contention:
                self.trail.change_lane()
                raise
            self._follow_commit()

    def atomically(self, work: Callable[[], Result]) -> Result:
        """Run `work` in a transaction, and again if another writer came first."""
        deadline_s, pause_s = time.monotonic() + CONTENTION_PATIENCE_S, FIRST_PAUSE_S
        with self.store.lock:
            while True:
                try:
                    with self.transaction():
                        return work()
                except Contention:
                    if self.store.depth or time.monotonic() > deadline_s:
                        raise
                time.sleep(random.uniform(0, pause_s))
                pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    def once(self, request_id: str, work: Callable[[], Document], client: str | None = None) -> tuple[Document, bool]:
        """The answer to a request, and whether it is fresh. What `work` writes is stored with it, or not at all.

        `work` may run more than once, even for a known request. The answer dies with `client`; the request stays known.
        """
        answers = self.shelf(ANSWERS_SHELF)

        def answer() -> tuple[Document, bool]:
            if not self.store.memo.get(HOPEFUL) and (known := answers.get(request_id)) is not None:
                return known, False
            answers.add(request_id, fresh := work(), client, residue={"erased": True})
            return fresh, True

        with self.store.lock:
            if not (self.store.exclusive or self.store.depth):
                try:
                    with self.hoping(write=True):
                        return answer()
                except StoreUnavailable:
                    raise
                except BiostationError:
                    pass  # it may only mean that the request has been answered
            return self.atomically(answer)

    @contextmanager
    def hoping(self, clients: Collection[str] = (), *, write: bool) -> Iterator[None]:
        """A transaction in few round trips: these clients are read at once, and with `write` their templates too.

        It looks for no known request and no rolled-back record. Either fails the commit, provided that each client who
        is read gets an audit entry; without `write`, nothing may be decided by what is read. After any error, do the
        work again outside this.
        """
        with self.transaction() if write else self.store.transaction(write=False):
            self.store.memo[HOPEFUL] = True
            if clients:
                self.dossiers.read_ahead(clients, templates=write)
            yield

    def after_commit(self, job: Callable[["VaultBase"], None]) -> None:
        self._after_commit.add(job)

    def shelf(self, name: str) -> Shelf:
        return Shelf(self.store, self.keyring, self.dossiers, name)

    def secret(self, purpose: str) -> Key:
        """A key of this vault's own, which tells nothing about the others. A plain rotation leaves it as it is."""
        return self.keyring.header.secrets.derive("secret", purpose)

    @atomic
    def record_event(self, event: str, client: str | None = None, details: Mapping[str, object] | None = None) -> None:
        """An event without a client outlasts every erasure, so its details must name none."""
        if client is None:
            self.log_for_station(event, details or {})
        else:
            self.dossiers.log(self.dossiers.get(client), event, details or {})

    def log_for_station(self, event: str, details: Mapping[str, object], *, changes: bool = False) -> None:
        self.trail.append(self._station_key, STATION, 0, encode_entry(event, details), changes=changes)

    def events(self) -> list[AuditEntry]:
        """The entries that belong to no client, oldest first."""
        entries = [read_entry(self._station_key, row) for row in self.trail.rows_about(STATION)]
        return sorted(entries, key=lambda entry: ("" if self.store.exclusive else entry.at, entry.number))

    def verify_audit(self) -> int:
        """Check the whole trail, and return the number of its entries."""
        return self.trail.verify()

    def anchor_audit(self) -> None:
        """Check the new entries, and note outside the database where they end. On SQLite, every commit does."""
        with self.store.transaction(write=True) if self.store.exclusive else self.store.lock:
            self.trail.advance_head()

    def _follow_commit(self) -> None:
        """The change is stored, so a failure here must not say otherwise."""
        for job in self._after_commit:
            try:
                job(self)
            except VaultError as error:
                log.warning("The change is stored, but what follows from it has to wait: %s", error)

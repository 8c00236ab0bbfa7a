"""Sealed JSON documents that change in the same transaction as the clients and the audit trail."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, TypeAlias

from biostation.core.clock import wall_time
from biostation.edge.vault.clients import Clients
from biostation.edge.vault.dossier import Dossier
from biostation.edge.vault.keyring import Keyring
from biostation.edge.vault.names import checked_name
from biostation.edge.vault.store import Row, Store

Document: TypeAlias = Mapping[str, Any]
GUEST = b"guest"  # owns the documents about people who are not enrolled here, and so have no key


class Shelf:
    """Documents by name, in the order in which they were first put. `state` is in clear, so that it can be searched."""

    def __init__(self, store: Store, keyring: Keyring, clients: Clients, name: str) -> None:
        self._store, self._keyring, self._clients, self._name = store, keyring, clients, name
        self._key = keyring.root.derive("shelf", name)

    def put(
        self, name: str, document: Document, state: str = "", client: str | None = None, residue: Document | None = None
    ) -> None:
        """When `client` is erased or forgotten, `residue` takes the document's place."""
        with self._store.transaction(write=True):
            self._store.put("shelves", self._row(name, document, client, residue) | {"state": state})

    def add(self, name: str, document: Document, client: str | None, residue: Document) -> None:
        """Inside a transaction, which fails if the name is taken."""
        self._store.insert("shelves", self._row(name, document, client, residue))

    def get(self, name: str) -> Document | None:
        return next(iter(self._documents(id=self._key.tag(name))), None)

    def remove(self, name: str) -> bool:
        with self._store.transaction(write=True):
            if found := self._store.get("shelves", self._key.tag(name)):
                self._store.delete("shelves", id=found["id"])
        return found is not None

    def oldest(self, count: int, state: str | None = None) -> list[Document]:
        return self._documents(order="number", limit=count, **self._in(state))

    def newest(self, count: int, state: str | None = None) -> list[Document]:
        return self._documents(order="-number", limit=count, **self._in(state))

    def about(self, client: str) -> list[Document]:
        with self._store.transaction(write=False):
            documents = self._documents(order="number", **_as_guest(self._keyring, client), **self._in())
            if dossier := self._clients.find(client):
                documents += self._documents(order="number", owner=self._clients.subject(dossier), **self._in())
            return documents

    def count(self, state: str | None = None) -> int:
        return self._store.count("shelves", **self._in(state))

    def with_owners(self) -> Iterator[tuple[Dossier | None, Document]]:
        """Every document, a few at a time."""
        for rows in self._store.batches("shelves", "number", **self._in()):
            with self._store.transaction(write=False):
                opened = [self._open(row) for row in rows]
            yield from ((owner, document) for owner, document in opened if document is not None)

    def clear(self, owner: Dossier) -> None:
        self._store.delete("shelves", owner=self._clients.subject(owner), shelf=self._name)

    def expire(self, since: datetime, before: datetime, *, dry_run: bool = False) -> int:
        """Delete what was last put between these times, and return how much that was."""
        expired = 0
        for rows in self._store.batches("shelves", "number", **self._in()):
            if all(row["put_at_s"] >= before.timestamp() for row in rows):
                break
            old = [row["id"] for row in rows if since.timestamp() <= row["put_at_s"] < before.timestamp()]
            expired += len(old)
            if not dry_run:
                with self._store.transaction(write=True):
                    self._store.delete("shelves", id=old)
        return expired

    def _row(self, name: str, document: Document, client: str | None, residue: Document | None) -> Row:
        identity, plain = self._key.tag(name), json.dumps(document).encode()
        row = {"id": identity, "shelf": self._name, "state": "", "put_at_s": int(wall_time().timestamp())}
        row["residue"] = self._wrap(json.dumps(residue).encode(), identity) if client and residue else None
        if dossier := self._clients.find(client) if client else None:
            sealed = dossier.key.seal(plain, "shelf", identity)
            return row | {"owner": self._clients.subject(dossier), "guest": None, "sealed": sealed}
        owner = _as_guest(self._keyring, client) if client else {"owner": None, "guest": None}
        return row | owner | {"sealed": self._wrap(plain, identity)}

    def _in(self, state: str | None = None) -> dict[str, Any]:
        return {"shelf": self._name} | ({} if state is None else {"state": state})

    def _wrap(self, plain: bytes, identity: bytes) -> bytes:
        return self._keyring.wrap("shelves", plain, identity)

    def _documents(self, **query: Any) -> list[Document]:
        if query.get("limit") == 0:
            return []
        with self._store.transaction(write=False):
            opened = map(self._open, self._store.find("shelves", **query))
            return [document for _, document in opened if document is not None]

    def _open(self, row: Row) -> tuple[Dossier | None, Document | None]:
        what = f"A record of the {self._name}"
        sealed = row["sealed"]
        if row["owner"] not in (None, GUEST):
            if owner := self._clients.by_subject(row["owner"]):
                return owner, json.loads(owner.key.unseal(sealed, "shelf", row["id"], what=what))
            sealed = row["residue"]  # it was put while its owner was being erased
        return None, json.loads(self._keyring.unwrap("shelves", sealed, row["id"], what=what)) if sealed else None


def disown(store: Store, keyring: Keyring, name: str, subject: bytes | None) -> None:
    owned = store.find("shelves", owner=subject) if subject else []
    for row in owned + store.find("shelves", **_as_guest(keyring, name)):
        if row["residue"] is None:
            store.delete("shelves", id=row["id"])
        else:
            del row["number"]
            store.put("shelves", row | {"sealed": row["residue"], "residue": None, "owner": None, "guest": None})


def _as_guest(keyring: Keyring, name: str) -> dict[str, Any]:
    """The digest of the name is in no index, where a copy could outlive its row."""
    return {"owner": GUEST, "guest": keyring.root.tag("guest", checked_name(name))}

"""Sealed JSON documents that change in the same transaction as the clients and the audit trail."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from biostation.core.sealing import Key
from biostation.edge.vault.database import Database
from biostation.edge.vault.names import checked_name

Document: TypeAlias = Mapping[str, Any]


class Shelf:
    """Documents by name, in the order in which they were first put. `state` is in clear, so that it can be searched."""

    def __init__(self, database: Database, vault_key: Key, name: str) -> None:
        self._database = database
        self._key = vault_key.derive("shelf", name)
        self._vault_key = vault_key
        self._name = name

    def put(
        self, name: str, document: Document, state: str = "", client: str | None = None, residue: Document | None = None
    ) -> None:
        """When `client` is erased, `residue` takes the document's place."""
        owner = _owner(self._vault_key, client) if client else None
        lookup = self._key.tag(name)
        sealed, sealed_residue = (
            None if content is None else self._key.seal(json.dumps(content).encode(), lookup)
            for content in (document, residue)
        )
        self._database.run(
            "INSERT INTO shelves (shelf, lookup, state, owner, sealed, residue) VALUES (?1, ?2, ?3, ?4, ?5, ?6) "
            "ON CONFLICT (lookup) DO UPDATE SET state = ?3, owner = ?4, sealed = ?5, residue = ?6",
            *(self._name, lookup, state, owner, sealed, sealed_residue),
        )

    def get(self, name: str) -> Document | None:
        rows = self._database.run("SELECT lookup, sealed FROM shelves WHERE lookup = ?", self._key.tag(name))
        return self._unseal(*rows[0]) if rows else None

    def remove(self, name: str) -> bool:
        return bool(self._database.run("DELETE FROM shelves WHERE lookup = ? RETURNING 1", self._key.tag(name)))

    def oldest(self, count: int, state: str | None = None) -> list[Document]:
        return self._listed("ASC", count, state)

    def newest(self, count: int, state: str | None = None) -> list[Document]:
        return self._listed("DESC", count, state)

    def about(self, client: str) -> list[Document]:
        query = "SELECT lookup, sealed FROM shelves WHERE owner = ? AND +shelf = ? ORDER BY number"
        return [self._unseal(*row) for row in self._database.run(query, _owner(self._vault_key, client), self._name)]

    def count(self, state: str) -> int:
        query = "SELECT count(*) FROM shelves WHERE shelf = ? AND state = ?"
        return int(self._database.run(query, self._name, state)[0][0])

    def _listed(self, order: str, count: int, state: str | None) -> list[Document]:
        in_state, values = ("", ()) if state is None else ("AND state = ?", (state,))
        query = f"SELECT lookup, sealed FROM shelves WHERE shelf = ? {in_state} ORDER BY number {order} LIMIT ?"
        return [self._unseal(*row) for row in self._database.run(query, self._name, *values, count)]

    def _unseal(self, lookup: bytes, sealed: bytes) -> Document:
        document: Document = json.loads(self._key.unseal(sealed, lookup, what=f"A record of the {self._name}"))
        return document


def _owner(vault_key: Key, client: str) -> bytes:
    return vault_key.tag("shelf owner", checked_name(client))


def disown(database: Database, vault_key: Key, client: str) -> None:
    owner = _owner(vault_key, client)
    database.run("DELETE FROM shelves WHERE owner = ? AND residue IS NULL", owner)
    database.run("UPDATE shelves SET sealed = residue, residue = NULL, owner = NULL WHERE owner = ?", owner)

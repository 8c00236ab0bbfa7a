"""The vault's header: its own keys, sealed under the master key."""

import hmac
import secrets
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator

from biostation.core.errors import InputError, VaultError
from biostation.core.sealing import Key, Part, damaged, refuse_newer
from biostation.edge.vault.key_file import NAME_THE_KEY, locate_key, read_keys
from biostation.edge.vault.store import Row, Store

VAULT_VERSION = 1
GENERATION_BYTES = 2
RESTART = "Give this machine the new key file, and restart the service."

StoredKey = Annotated[
    Key,
    PlainValidator(lambda value: value if isinstance(value, Key) else Key(bytes.fromhex(value))),
    PlainSerializer(lambda key: key.secret.hex()),
]


class Header(BaseModel):
    """Each rotation adds a generation of keys. Those for dossiers are dropped once no dossier needs them."""

    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    live: bool
    root: StoredKey = Field(default_factory=Key.generate)  # for digests and the audit chain, which never change
    secrets: StoredKey = Field(default_factory=Key.generate)
    generations: dict[str, dict[int, StoredKey]] = Field(
        default_factory=lambda: {"dossiers": {1: Key.generate()}, "shelves": {1: Key.generate()}}
    )

    @property
    def generation(self) -> int:
        return max(self.generations["dossiers"])

    def row(self, master: Key, retiring: Key | None = None) -> Row:
        """During a rotation it opens only with both keys: the new one alone must never lead to old dossiers."""
        key = master.derive("vault", self.id)
        plain = self.model_dump_json().encode()
        sealed = key.seal(retiring.seal(plain, "header") if retiring else plain, "header", VAULT_VERSION)
        return {"id": self.id, "version": VAULT_VERSION, "key_check": key.tag("key check"), "sealed": sealed}


class Keyring:
    def __init__(self, store: Store, folder: Path, key_file: Path | None) -> None:
        self._store = store
        row = self._stored_row()
        self.key_file = locate_key(key_file, folder, row["id"])
        self._open(row)
        self.root = self.header.root

    def refresh(self) -> None:
        """Follow a rotation by another process."""
        if (row := self._stored_row())["sealed"] != self._sealed:
            try:
                self._open(row)
            except InputError as error:  # no fault of the request that meets it
                raise VaultError(f"The key of {self._store.name} has been rotated", RESTART) from error

    def wrap(self, kind: str, plain: bytes, *context: Part) -> bytes:
        generation, key = max(self.header.generations[kind].items())
        return generation.to_bytes(GENERATION_BYTES) + key.seal(plain, *context)

    def unwrap(self, kind: str, wrapped: Any, *context: Part, what: str) -> bytes:
        generation = int.from_bytes(wrapped[:GENERATION_BYTES]) if isinstance(wrapped, bytes) else 0
        if generation not in self.header.generations[kind]:
            self.refresh()
        if (key := self.header.generations[kind].get(generation)) is None:
            raise damaged(f"{what} was altered, or is under a key that has been retired")
        return key.unseal(wrapped[GENERATION_BYTES:], *context, what=what)

    def _stored_row(self) -> Row:
        match self._store.find("vault"):
            case [{"id": str(name), "version": int(version), "key_check": bytes()} as row] if name.isalnum():
                refuse_newer(self._store.name, version, VAULT_VERSION)
                return row
        raise damaged(f"{self._store.name} has lost its header")

    def _open(self, row: Row) -> None:
        masters, what = read_keys(self.key_file), f"The header of {self._store.name}"
        for master in masters:
            key = master.derive("vault", row["id"])
            if hmac.compare_digest(row["key_check"], key.tag("key check")):
                plain = key.unseal(row["sealed"], "header", row["version"], what=what)
                if not plain.startswith(b"{"):
                    plain = masters[-1].unseal(plain, "header", what=what)
                self.header, self.master, self._sealed = Header.model_validate_json(plain), master, row["sealed"]
                return
        raise InputError(f"The key in {self.key_file} is not the key of {self._store.name}", NAME_THE_KEY)

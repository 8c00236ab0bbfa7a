"""The list of what was erased or withdrawn. It is kept up to date beside the backups, so that none revives anything."""

import errno
import io
import secrets
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from biostation.core.errors import VaultError
from biostation.core.storage import write_atomically
from biostation.edge.vault.base import VaultBase
from biostation.edge.vault.folder import locked
from biostation.edge.vault.records import now
from biostation.edge.vault.recovery import (
    BACKUPS_SHELF,
    Recipient,
    RecoveryKey,
    SealedWriter,
    recipients,
    unsealed_chunks,
)

REMOVALS_SHELF = "removals"
ACCOUNTS_SHELF = "accounts"
REVOCABLE_SHELVES = (ACCOUNTS_SHELF, "stations")  # each document is shelved under its `name`
GONE = "its backups are not there"
LIST_KIND = "list of removals"


class Removal(BaseModel):
    """It names nobody: only a copy of the client's own record can tell whose `subject` this is."""

    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    at: str = Field(default_factory=now)
    subject: str
    kind: Literal["erased", "withdrawn", "replaced", "reverted"]
    traits: list[str] = Field(default_factory=list)
    purposes: list[str] = Field(default_factory=list)


class RemovalList(BaseModel):
    vault_id: str
    life: str
    complete_at: str
    removals: list[Removal]
    revocable: dict[str, list[dict[str, object]]]  # by shelf, as they are now, so that nothing revoked comes back


class Destinations(BaseModel):
    """Each restored copy of a vault has its own `life`, and so never overwrites the list of another copy."""

    life: str = Field(default_factory=lambda: secrets.token_hex(4))
    folders: list[Path] = Field(default_factory=list)


def destinations(vault: VaultBase) -> Destinations:
    return Destinations.model_validate(vault.shelf(BACKUPS_SHELF).get("destinations") or {})


def set_destinations(vault: VaultBase, chosen: Destinations) -> None:
    vault.shelf(BACKUPS_SHELF).put("destinations", chosen.model_dump(mode="json"))


def list_path(folder: Path, vault_id: str, life: str, key_id: str) -> Path:
    return folder / f"{vault_id}-{life}-{key_id}.removals"


def lives_in(folder: Path, vault_id: str) -> set[str]:
    """The copies of a vault that have left a backup or a list in a folder."""
    return {path.name.split("-")[1] for path in folder.glob(f"{vault_id}-*-*.*")}


def publish_removals(vault: VaultBase, only: Path | None = None) -> None:
    """Write the list into each folder that has had a backup. The error for one does not keep it from the others."""
    chosen, failures = destinations(vault), []
    if not chosen.folders:
        return
    with vault.store.lock, locked(vault.folder, "removals"):  # an older list must not overtake a newer one
        listed = _current_list(vault, chosen.life)
        for folder in [only] if only else chosen.folders:
            try:
                _write_list(listed, folder, recipients(vault))
            except OSError as error:
                failures.append(unreachable(folder, error.strerror or "it cannot be written"))
    if failures:
        raise failures[0]


def unreachable(folder: Path, reason: str = GONE) -> VaultError:
    return VaultError(
        f"The list of removals in {folder} cannot be kept up to date: {reason}",
        "Mount that folder. If it is gone for good, run `biostation backup --forget` with its name.",
    )


def read_list(path: Path, key: RecoveryKey) -> RemovalList:
    with path.open("rb") as file:
        return RemovalList.model_validate_json(b"".join(unsealed_chunks(file, str(path), LIST_KIND, key)))


def _current_list(vault: VaultBase, life: str) -> RemovalList:
    def documents(shelf: str) -> list[dict[str, object]]:
        return [dict(document) for _, document in vault.shelf(shelf).with_owners()]

    return RemovalList(
        vault_id=vault.keyring.header.id,
        life=life,
        complete_at=now(),
        removals=list(map(Removal.model_validate, documents(REMOVALS_SHELF))),
        revocable={shelf: documents(shelf) for shelf in REVOCABLE_SHELVES},
    )


def _write_list(listed: RemovalList, folder: Path, keys: list[Recipient]) -> None:
    if not lives_in(folder, listed.vault_id):  # an empty mount point, in which the list would be of no use
        raise FileNotFoundError(errno.ENOENT, GONE)
    for recipient in keys:
        writer = SealedWriter(sealed := io.BytesIO(), LIST_KIND, recipient)
        writer.write(listed.model_dump_json().encode())
        writer.finish()
        write_atomically(list_path(folder, listed.vault_id, listed.life, recipient.key_id), sealed.getvalue())

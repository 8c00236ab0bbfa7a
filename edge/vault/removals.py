"""The list of what was erased or withdrawn. It is kept up to date beside the backups, so that none revives anything."""

import io
import secrets
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from biostation.core.errors import VaultError
from biostation.core.storage import write_atomically
from biostation.edge.vault.base import VaultBase
from biostation.edge.vault.folder import locked
from biostation.edge.vault.key_file import hand_over
from biostation.edge.vault.records import now
from biostation.edge.vault.recovery import BACKUPS_SHELF, RecoveryKey, SealedWriter, recipients, unsealed_chunks
from biostation.edge.vault.shelves import Document

REMOVALS_SHELF = "removals"
ACCOUNTS_SHELF = "accounts"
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
    complete_at: str
    removals: list[Removal]
    accounts: list[dict[str, object]]  # as they are now, so that no revoked one comes back


class Destinations(BaseModel):
    """Each restored copy of a vault has its own `life`, and so never overwrites the list of another copy."""

    life: str = Field(default_factory=lambda: secrets.token_hex(4))
    folders: list[Path] = Field(default_factory=list)


def destinations(vault: VaultBase) -> Destinations:
    return Destinations.model_validate(vault.shelf(BACKUPS_SHELF).get("destinations") or {})


def set_destinations(vault: VaultBase, chosen: Destinations) -> None:
    vault.shelf(BACKUPS_SHELF).put("destinations", chosen.model_dump(mode="json"))


def list_path(folder: Path, vault_id: str, key_id: str, life: str) -> Path:
    return folder / f"{vault_id}-{key_id}-{life}.removals"


def publish_removals(vault: VaultBase) -> None:
    """Write the list into each folder that has had a backup. The error for one does not keep it from the others."""
    chosen = destinations(vault)
    if not chosen.folders:
        return
    failures = []
    with vault.store.lock, locked(vault.folder, "removals"):  # an older list must not overtake a newer one
        listed = _current_list(vault).model_dump_json().encode()
        for recipient in recipients(vault):
            writer = SealedWriter(sealed := io.BytesIO(), LIST_KIND, recipient)
            writer.write(listed)
            writer.finish()
            for folder in chosen.folders:
                path = list_path(folder, vault.keyring.header.id, recipient.key_id, chosen.life)
                try:
                    owner = folder.stat()  # it is never made here: the list would go under a disk that is not mounted
                    write_atomically(path, sealed.getvalue())
                    hand_over(path, owner)
                except OSError as error:
                    failures.append(f"{folder}: {error.strerror}")
    if failures:
        raise VaultError(
            f"The list of removals cannot be written to {failures[0]}",
            "Mount that folder. If its backups are gone for good, run `biostation backup --forget FOLDER`.",
        )


def read_list(path: Path, key: RecoveryKey) -> RemovalList:
    with path.open("rb") as file:
        return RemovalList.model_validate_json(b"".join(unsealed_chunks(file, str(path), LIST_KIND, key)))


def _current_list(vault: VaultBase) -> RemovalList:
    def documents(shelf: str) -> list[Document]:
        return [document for _, document in vault.shelf(shelf).with_owners()]

    fields = {"vault_id": vault.keyring.header.id, "complete_at": now()}
    return RemovalList.model_validate(
        fields | {"removals": documents(REMOVALS_SHELF), "accounts": documents(ACCOUNTS_SHELF)}
    )

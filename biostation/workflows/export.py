"""A client's right to a copy of their data."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from biostation.core.arrays import pack_arrays
from biostation.core.errors import InputError
from biostation.core.storage import write_atomically
from biostation.edge.vault import ClientRecord, StoredTemplate, Vault


@dataclass(frozen=True)
class ClientExport:
    record: ClientRecord
    sessions: list[Mapping[str, Any]]
    files: list[str] = field(default_factory=list)
    format: int = 1


def export_client(vault: Vault, name: str, folder: Path | None) -> ClientExport:
    if folder and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is already in use", "Name a new or empty folder.")
    with vault.transaction():
        vault.record_event("exported", name, {"with_templates": folder is not None})
        record, templates = vault.client(name), vault.templates(name)
        sessions = vault.shelf("sessions").about(name)
    if folder is None:
        return ClientExport(record, sessions)
    files = {f"{template.model_id}.npz": pack_arrays(template.arrays) for template in templates}
    for template in (template for template in templates if template.trait == "fingerprint"):
        files |= _iso_records(template)
    export = ClientExport(record, sessions, list(files))
    files["client.json"] = json.dumps(asdict(export), indent=2).encode()
    for file_name, content in files.items():
        write_atomically(folder / file_name, content)
    return export


def _iso_records(template: StoredTemplate) -> dict[str, bytes]:
    """One for each enrolled touch, for other fingerprint systems."""
    from biostation.core.files.iso19794 import encode_iso
    from biostation.edge.modalities.fingerprint import minutiae_of

    touches = enumerate(minutiae_of(template.arrays), 1)
    return {f"{template.model_id}-{number}.iso": encode_iso(minutiae) for number, minutiae in touches}

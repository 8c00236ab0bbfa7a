"""A client's right to a copy of their data."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from biostation.core.arrays import pack_arrays
from biostation.core.errors import InputError
from biostation.core.storage import write_atomically
from biostation.edge.vault import ClientRecord, Purpose, StoredTemplate, Vault


@dataclass(frozen=True)
class ClientExport:
    record: ClientRecord
    sessions: list[Mapping[str, Any]]
    records: dict[str, list[Mapping[str, Any]]]  # by purpose
    files: list[str] = field(default_factory=list)
    format: int = 1


def export_client(vault: Vault, name: str, folder: Path | None) -> ClientExport:
    if folder and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is already in use", "Name a new or empty folder.")

    def read() -> tuple[ClientExport, list[StoredTemplate]]:
        vault.record_event("exported", name, {"with_templates": folder is not None})
        sessions = vault.shelf("sessions").about(name)
        records = {purpose.value: vault.records_of(name, purpose) for purpose in Purpose}
        return ClientExport(vault.client(name), sessions, records), vault.templates(name)

    export, templates = vault.atomically(read)
    if folder is None:
        return export
    files = {f"{_stem(template)}.npz": pack_arrays(template.arrays) for template in templates}
    for template in (template for template in templates if template.trait == "fingerprint"):
        files |= _iso_records(template)
    export = replace(export, files=list(files))
    files["client.json"] = json.dumps(asdict(export), indent=2).encode()
    for file_name, content in files.items():
        write_atomically(folder / file_name, content)
    return export


def _stem(template: StoredTemplate) -> str:
    return f"{template.model_id}-adapted" if template.adapted else template.model_id


def _iso_records(template: StoredTemplate) -> dict[str, bytes]:
    """One for each enrolled touch, for other fingerprint systems."""
    from biostation.core.files.iso19794 import encode_iso
    from biostation.edge.modalities.fingerprint import minutiae_of

    touches = enumerate(minutiae_of(template.arrays), 1)
    return {f"{_stem(template)}-{number}.iso": encode_iso(minutiae) for number, minutiae in touches}

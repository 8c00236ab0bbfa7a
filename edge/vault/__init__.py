"""Encrypted templates, consent and the audit trail."""

from biostation.edge.vault.clients import UnknownClient
from biostation.edge.vault.key_file import locate_key
from biostation.edge.vault.names import checked_name
from biostation.edge.vault.records import (
    AuditEntry,
    ClientRecord,
    ClientSummary,
    Consent,
    EnrolMode,
    GalleryEntry,
    IdCheck,
    Purpose,
    Snapshot,
    Standing,
    StoredTemplate,
    TemplateDescription,
)
from biostation.edge.vault.store import Contention, StoreUnavailable
from biostation.edge.vault.vault import Vault

__all__ = [
    "AuditEntry",
    "ClientRecord",
    "ClientSummary",
    "Consent",
    "Contention",
    "EnrolMode",
    "GalleryEntry",
    "IdCheck",
    "Purpose",
    "Snapshot",
    "Standing",
    "StoreUnavailable",
    "StoredTemplate",
    "TemplateDescription",
    "UnknownClient",
    "Vault",
    "checked_name",
    "locate_key",
]

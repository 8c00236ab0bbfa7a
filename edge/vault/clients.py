"""The rows of each client: dossier, templates and replay memory."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.errors import InputError
from biostation.core.sealing import Key, damaged
from biostation.edge.vault.audit import AuditTrail, pseudonym
from biostation.edge.vault.database import Database
from biostation.edge.vault.dossier import Dossier
from biostation.edge.vault.names import checked_name
from biostation.edge.vault.records import StoredTemplate, TemplateDescription, now
from biostation.edge.vault.scrubbing import request_scrub

MAX_TEMPLATE_BYTES = 64 << 20
DIGEST_BYTES = 16


class UnknownClient(InputError):
    pass


class Clients:
    def __init__(self, database: Database, audit: AuditTrail, vault_key: Key) -> None:
        self._audit = audit
        self._database = database
        self._key = vault_key.derive("clients")

    def find(self, name: str) -> Dossier | None:
        lookup = self._lookup(checked_name(name))
        if rows := self._database.run("SELECT sealed FROM clients WHERE lookup = ?", lookup):
            dossier = self._unseal(lookup, rows[0][0])
            if dossier.revision != self._audit.last_revision(dossier.key):
                raise damaged(
                    "A client's record is not the one that the audit trail names: one of them was rolled back"
                )
            return dossier
        if self._database.run("SELECT 1 FROM templates WHERE client = ?", lookup):
            raise damaged("A client's record is missing, though their templates are there")
        return None

    def get(self, name: str) -> Dossier:
        if dossier := self.find(name):
            return dossier
        raise UnknownClient(f"No client is enrolled as {name!r}", "Check the spelling, or enrol them as a new client.")

    def all(self) -> Iterable[Dossier]:
        return (self._unseal(*row) for row in self._database.run("SELECT lookup, sealed FROM clients"))

    def save(self, dossier: Dossier, event: str, details: Mapping[str, object]) -> None:
        """Each version is tied to an audit entry, so that an older one cannot be put back."""
        dossier.revision = self._audit.append(dossier.key, event, details, revises=True)
        lookup = self._lookup(dossier.name)
        sealed = self._key.seal(dossier.to_bytes(), "dossier", lookup)
        self._database.run("INSERT OR REPLACE INTO clients VALUES (?, ?)", lookup, sealed)

    def delete(self, dossier: Dossier) -> None:
        self._audit.append(dossier.key, "erased", {}, revises=True)
        self.drop_templates(dossier)
        self._database.run("DELETE FROM digests WHERE subject = ?", pseudonym(dossier.key))
        self._database.run("DELETE FROM clients WHERE lookup = ?", self._lookup(dossier.name))

    def templates(self, dossier: Dossier) -> list[StoredTemplate]:
        rows = dict(self._database.run("SELECT id, sealed FROM templates WHERE client = ?", self._lookup(dossier.name)))
        if rows.keys() != {description.id for description in dossier.templates}:
            raise damaged("A client's templates were removed, moved or added to")
        return [_unseal_template(dossier, description, rows[description.id]) for description in dossier.templates]

    def add_templates(self, dossier: Dossier, templates: Sequence[StoredTemplate]) -> None:
        """Store them and list them in the dossier, which the caller then saves."""
        lookup = self._lookup(dossier.name)
        for template in reversed(templates):
            description = TemplateDescription(
                secrets.token_hex(8), template.trait, template.model_id, template.device_model, now()
            )
            sealed = dossier.key.seal(_packed(template), "template", dossier.name, *astuple(description))
            self._database.run("INSERT INTO templates VALUES (?, ?, ?)", lookup, description.id, sealed)
            dossier.templates.insert(0, description)

    def drop_templates(self, dossier: Dossier) -> None:
        self._database.run("DELETE FROM templates WHERE client = ?", self._lookup(dossier.name))
        dossier.templates.clear()
        request_scrub(self._database)

    def remember(self, dossier: Dossier, digests: Iterable[bytes]) -> None:
        subject = pseudonym(dossier.key)
        for digest in digests:
            self._database.run("INSERT OR IGNORE INTO digests VALUES (?, ?)", subject, _keyed(dossier, digest))

    def remembered(self, dossier: Dossier, digests: Iterable[bytes]) -> set[bytes]:
        subject = pseudonym(dossier.key)
        query = "SELECT 1 FROM digests WHERE subject = ? AND digest = ?"
        return {digest for digest in digests if self._database.run(query, subject, _keyed(dossier, digest))}

    def _lookup(self, name: str) -> bytes:
        return self._key.tag("lookup", name)

    def _unseal(self, lookup: bytes, sealed: bytes) -> Dossier:
        return Dossier.from_bytes(self._key.unseal(sealed, "dossier", lookup, what="A client's record"))


def _keyed(dossier: Dossier, digest: bytes) -> bytes:
    return dossier.key.tag("digest", digest)[:DIGEST_BYTES]


def _packed(template: StoredTemplate) -> bytes:
    if sum(array.nbytes for array in template.arrays.values()) > MAX_TEMPLATE_BYTES:
        raise InputError(
            f"The {template.trait} template is larger than {MAX_TEMPLATE_BYTES >> 20} MiB",
            "Enrol with fewer or shorter samples.",
        )
    return pack_arrays(template.arrays)


def _unseal_template(dossier: Dossier, description: TemplateDescription, sealed: bytes) -> StoredTemplate:
    what = f"A client's {description.trait} template"
    packed = dossier.key.unseal(sealed, "template", dossier.name, *astuple(description), what=what)
    return StoredTemplate(description.trait, description.model_id, description.device_model, unpack_arrays(packed))

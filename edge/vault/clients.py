"""The rows of each client: dossier, templates, history and replay memory. Call these inside a transaction."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence

from biostation.core.errors import InputError
from biostation.core.sealing import Key, damaged
from biostation.edge.vault.audit import AuditTrail, encode_entry, read_entry
from biostation.edge.vault.dossier import Dossier
from biostation.edge.vault.keyring import Keyring
from biostation.edge.vault.names import checked_name
from biostation.edge.vault.packing import pack_template, unpack_template
from biostation.edge.vault.records import AuditEntry, StoredTemplate, TemplateDescription, now
from biostation.edge.vault.store import HOPEFUL, Between, Row, Store

SUBJECT_BYTES = 16
DIGEST_BYTES = 8  # only one client's are ever compared
DIGESTS_IN_DOSSIER = 256


class UnknownClient(InputError):
    pass


class Clients:
    def __init__(self, store: Store, keyring: Keyring, audit: AuditTrail) -> None:
        self._store, self._keyring, self._audit = store, keyring, audit
        self._key = keyring.root.derive("clients")

    def subject(self, dossier: Dossier) -> bytes:
        """Marks a client's rows. It differs from vault to vault, and without their key nothing ties it to them."""
        return self._key.tag("subject", dossier.key.secret)[:SUBJECT_BYTES]

    def find(self, name: str) -> Dossier | None:
        return self._find("lookup", self._lookup(checked_name(name)))

    def by_subject(self, subject: bytes) -> Dossier | None:
        return self._find("id", subject)

    def get(self, name: str) -> Dossier:
        if dossier := self.find(name):
            return dossier
        raise UnknownClient(f"No client is enrolled as {name!r}", "Check the spelling, or enrol them as a new client.")

    def read_ahead(self, names: Iterable[str], *, templates: bool) -> None:
        """What `find` and `templates` would read for each of these, in one query each."""
        rows = self._store.find("clients", lookup=[self._lookup(checked_name(name)) for name in names])
        for row in rows:
            self._memorise(row)
        if templates:
            for row in self._store.find("templates", subject=[row["id"] for row in rows]):
                self._store.memo.setdefault(("templates", row["subject"]), []).append(row)

    def all(self) -> Iterator[Dossier]:
        """Outside a transaction, and only to look at: read a dossier again before using or changing it."""
        return (self._unseal(row) for rows in self._store.batches("clients") for row in rows)

    def log(
        self, dossier: Dossier, event: str, details: Mapping[str, object], *, changes: bool = False, at: str = ""
    ) -> None:
        """Add to the client's history, and save the dossier tied to that entry, so that no older one can be put back.

        As every entry writes the dossier, two transactions about one client never both commit unawares.
        """
        at = at or now()
        content = encode_entry(event, details, at)
        key = dossier.key_for_next_entry(at)
        self._audit.append(key, self.subject(dossier), dossier.sequence, content, changes=changes)
        self.save(dossier)

    def save(self, dossier: Dossier) -> None:
        subject, lookup = self.subject(dossier), self._lookup(dossier.name)
        sealed = self._keyring.wrap("dossiers", dossier.model_dump_json().encode(), subject, lookup)
        self._store.put("clients", {"id": subject, "lookup": lookup, "sealed": sealed})
        self._store.memo.update({("id", subject): dossier, ("lookup", lookup): dossier})

    def history(self, dossier: Dossier) -> list[AuditEntry]:
        rows = self._audit.rows_about(self.subject(dossier))
        return [read_entry(key, row) for row in rows if (key := dossier.key_of_entry(row["sequence"]))]

    def delete(self, dossier: Dossier) -> None:
        subject = self.subject(dossier)
        self.log(dossier, "erased", {}, changes=True)
        self._store.delete("templates", subject=subject)
        self._store.delete("digests", id=_digests_of(subject))
        self._store.delete("clients", id=subject)
        self._store.memo.update({("id", subject): None, ("lookup", self._lookup(dossier.name)): None})

    def templates(self, dossier: Dossier) -> list[StoredTemplate]:
        subject = self.subject(dossier)
        found = self._store.memo.pop(("templates", subject), None) or self._store.find("templates", subject=subject)
        rows = {row["id"]: row["sealed"] for row in found}
        if rows.keys() != {description.id for description in dossier.templates}:
            raise damaged("A client's templates were removed, moved or added to")
        return [_unseal_template(dossier, description, rows[description.id]) for description in dossier.templates]

    def template(self, dossier: Dossier, listed: TemplateDescription) -> StoredTemplate:
        return _unseal_template(dossier, listed, (self._store.get("templates", listed.id) or {}).get("sealed", b""))

    def add_templates(self, dossier: Dossier, templates: Sequence[StoredTemplate]) -> None:
        """Store them and list them in the dossier, which the caller then saves."""
        for new in reversed(templates):
            identity, key = secrets.token_hex(SUBJECT_BYTES), Key.generate()
            row = {"id": identity, "subject": self.subject(dossier), "sealed": key.seal(pack_template(new), "template")}
            self._store.insert("templates", row)
            description = TemplateDescription(
                identity, new.trait, new.model_id, new.device_model, now(), new.adapted, new.quality
            )
            dossier.templates.insert(0, description)
            dossier.template_keys[identity] = key

    def drop_templates(self, dossier: Dossier, dropped: Iterable[TemplateDescription]) -> None:
        for description in list(dropped):
            self._store.delete("templates", id=description.id)
            dossier.templates.remove(description)
            del dossier.template_keys[description.id]

    def remember(self, dossier: Dossier, digests: Iterable[bytes]) -> None:
        """They go in the dossier, which the caller then saves, until it is full. Most clients never fill it."""
        keyed = _keyed(dossier, digests).keys() - dossier.digests
        if len(dossier.digests) < DIGESTS_IN_DOSSIER:
            dossier.digests |= keyed
            return
        for digest in keyed:
            self._store.put("digests", {"id": self.subject(dossier) + bytes.fromhex(digest)})

    def remembered(self, dossier: Dossier, digests: Iterable[bytes]) -> set[bytes]:
        asked = _keyed(dossier, digests)
        known = asked.keys() & dossier.digests
        if len(dossier.digests) >= DIGESTS_IN_DOSSIER:
            rows = self._store.find("digests", id=[self.subject(dossier) + bytes.fromhex(each) for each in asked])
            known |= {row["id"][SUBJECT_BYTES:].hex() for row in rows}
        return {asked[digest] for digest in known}

    def copy_rows(self, dossier: Dossier, target: "Clients") -> None:
        """The templates and the replay memory, as they are: their keys travel in the dossier."""
        here, there = self.subject(dossier), target.subject(dossier)
        for row in self._store.find("templates", subject=here):
            target._store.insert("templates", row | {"subject": there})
        for row in self._store.find("digests", id=_digests_of(here)):
            target._store.insert("digests", {"id": there + row["id"].removeprefix(here)})

    def _lookup(self, name: str) -> bytes:
        return self._key.tag("lookup", name)

    def _find(self, column: str, value: bytes) -> Dossier | None:
        memo = self._store.memo
        if (column, value) not in memo:
            memo[column, value] = None
            for row in self._store.find("clients", order=None, limit=1, **{column: value}):
                if row[column] != value:
                    raise damaged("The database gave one client's record for another's")
                self._memorise(row)
        dossier: Dossier | None = memo[column, value]
        return dossier

    def _memorise(self, row: Row) -> None:
        found, memo = self._unseal(row), self._store.memo
        if not (memo.get(HOPEFUL) or self._is_latest(found)):
            raise damaged("A client's record is not the one that the audit trail names: one was rolled back")
        memo["id", row["id"]] = memo["lookup", row["lookup"]] = found

    def _is_latest(self, dossier: Dossier) -> bool:
        return dossier.sequence == self._audit.last_sequence(self.subject(dossier))

    def _unseal(self, row: Row) -> Dossier:
        plain = self._keyring.unwrap("dossiers", row["sealed"], row["id"], row["lookup"], what="A client's record")
        return Dossier.model_validate_json(plain)


def _keyed(dossier: Dossier, digests: Iterable[bytes]) -> dict[str, bytes]:
    return {dossier.key.tag("digest", digest)[:DIGEST_BYTES].hex(): digest for digest in digests}


def _digests_of(subject: bytes) -> Between:
    return Between(subject + bytes(DIGEST_BYTES), subject + b"\xff" * DIGEST_BYTES)


def _unseal_template(dossier: Dossier, listed: TemplateDescription, sealed: bytes) -> StoredTemplate:
    packed = dossier.template_keys[listed.id].unseal(sealed, "template", what=f"A client's {listed.trait} template")
    return listed.holding(unpack_template(packed))

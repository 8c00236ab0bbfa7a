"""The vault as its callers see it. Each method is atomic alone, and several can share a `transaction`."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from biostation.core.errors import InputError, VaultError
from biostation.core.sealing import Key
from biostation.edge.vault.audit import AuditTrail
from biostation.edge.vault.clients import Clients
from biostation.edge.vault.database import Database
from biostation.edge.vault.dossier import Dossier
from biostation.edge.vault.folder import DATABASE_FILE, Unlocked, create_files, holds_vault, unlock
from biostation.edge.vault.names import checked_name
from biostation.edge.vault.records import (
    AuditEntry,
    ClientRecord,
    ClientSummary,
    EnrolMode,
    Slot,
    Standing,
    StoredTemplate,
)
from biostation.edge.vault.scrubbing import scrub_if_requested
from biostation.edge.vault.shelves import Shelf, disown
from biostation.edge.vault.slots import Slots

log = logging.getLogger(__name__)


class Vault:
    """Get one from `create` or `open`. Threads may share it; each process opens its own."""

    def __init__(self, database: Database, unlocked: Unlocked) -> None:
        self._database = database
        self._unlocked = unlocked
        self._station_key = unlocked.key.derive("station events")
        self._audit = AuditTrail(database, unlocked.key)
        self._clients = Clients(database, self._audit, unlocked.key)
        self._slots = Slots(database)

    @staticmethod
    def exists(folder: Path) -> bool:
        return holds_vault(folder)

    @classmethod
    def create(cls, folder: Path, *, live: bool, key_file: Path | None = None) -> Self:
        """Make a vault and open it. One that is there already is opened as it is, so look at its `live`."""
        create_files(folder, live=live, key_file=key_file)
        return cls.open(folder, key_file=key_file)

    @classmethod
    def open(cls, folder: Path, *, key_file: Path | None = None) -> Self:
        if not holds_vault(folder):
            raise InputError(f"There is no vault in {folder}", "Check the name of the home, or enrol a client first.")
        database = Database(folder.absolute() / DATABASE_FILE)
        try:
            return cls(database, unlock(database, key_file))
        except BaseException:
            database.close()
            raise

    @property
    def live(self) -> bool:
        return self._unlocked.live

    @property
    def key_file(self) -> Path:
        return self._unlocked.key_file

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything inside is on disk at the end, or nothing is. Other writers wait meanwhile."""
        with self._database.lock:
            outermost = self._database.depth == 0
            with self._database.transaction(write=True):
                if outermost:
                    self._audit.advance_head()  # refuses a shortened trail before anything is built on it
                yield
            if outermost:
                self._follow_commit()

    def check_enrolment(self, client: str, mode: EnrolMode) -> None:
        """Raise what `enrol` would for this name and mode, before anything is captured."""
        with self.transaction():
            self._dossier_to_enrol(client, mode)

    def enrol(
        self,
        client: str,
        templates: Sequence[StoredTemplate],
        *,
        mode: EnrolMode,
        operator: str,
        digests: Iterable[bytes],
        slots: Sequence[Slot] = (),
    ) -> None:
        """Store templates, with the record that `operator` checked the client's ID and took their consent."""
        operator = checked_name(operator, "operator")
        if not templates:
            raise InputError("There is no template to enrol", "Give at least one trait.")
        traits = sorted({template.trait for template in templates})
        with self.transaction():
            dossier = self._dossier_to_enrol(client, mode)
            if mode == EnrolMode.REPLACE:
                self._clients.drop_templates(dossier)
                self._slots.retire(dossier.slots)
                dossier.slots.clear()
                dossier.standing = Standing()
            dossier.refuse_repeats([(template.trait, template.model_id) for template in templates])
            dossier.note_enrolment(traits, operator)
            self._slots.assign(slots)
            dossier.slots.extend(slots)
            self._clients.add_templates(dossier, templates)
            self._clients.remember(dossier, digests)
            self._clients.save(dossier, "enrolled", {"mode": mode, "traits": traits, "operator": operator})

    def add_template(self, client: str, template: StoredTemplate, reason: str) -> None:
        """Add a template without a new ID check, as when a newer model has come."""
        with self.transaction():
            dossier = self._clients.get(client)
            dossier.require_consent(template.trait)
            self._clients.add_templates(dossier, [template])
            details = {"trait": template.trait, "model_id": template.model_id, "reason": reason}
            self._clients.save(dossier, "template added", details)

    def templates(self, client: str) -> list[StoredTemplate]:
        """Newest first."""
        with self._reading(client) as dossier:
            return self._clients.templates(dossier)

    def summary(self, client: str) -> ClientSummary | None:
        with self._database.transaction(write=False):
            dossier = self._clients.find(client)
        return ClientSummary(dossier.name, dossier.enrolled_at, dossier.traits) if dossier else None

    def template_ids(self, client: str) -> set[str]:
        """Any erasure or replacement changes them."""
        with self._database.transaction(write=False):
            dossier = self._clients.find(client)
        return {template.id for template in dossier.templates} if dossier else set()

    def slots(self, client: str) -> dict[str, int]:
        """The client's slot in each unit."""
        with self._reading(client) as dossier:
            return dict(dossier.slots)

    def standing(self, client: str) -> Standing:
        with self._reading(client) as dossier:
            return dossier.standing

    def set_standing(self, client: str, standing: Standing) -> None:
        with self.transaction():
            dossier = self._clients.get(client)
            if dossier.standing != standing:
                dossier.standing = standing
                self._clients.save(dossier, "standing", {"failures": standing.failures})

    def unlock(self, client: str, operator: str) -> None:
        """Forget the client's failures, once `operator` has checked their identity another way."""
        with self.transaction():
            self.record_event("unlocked", client, {"operator": operator})
            self.set_standing(client, Standing())

    def shelf(self, name: str) -> Shelf:
        return Shelf(self._database, self._unlocked.key, name)

    def secret(self, purpose: str) -> Key:
        """A key of this vault's own that never changes, and tells nothing about the others."""
        return self._unlocked.key.derive("secret", purpose)

    def seen_before(self, client: str, digests: Iterable[bytes]) -> set[bytes]:
        with self._reading(client) as dossier:
            return self._clients.remembered(dossier, digests)

    def record_decision(self, client: str, decision: Mapping[str, object], digests: Iterable[bytes]) -> None:
        with self.transaction():
            dossier = self._clients.get(client)
            self._clients.remember(dossier, digests)
            self._audit.append(dossier.key, "decision", decision)

    def record_event(self, event: str, client: str | None = None, details: Mapping[str, object] | None = None) -> None:
        """An event without a client outlasts every erasure, so its details must name none."""
        with self.transaction():
            key = self._station_key if client is None else self._clients.get(client).key
            self._audit.append(key, event, details or {})

    def events(self) -> list[AuditEntry]:
        """The entries that belong to no client, oldest first."""
        return self._audit.entries(self._station_key)

    def clients(self) -> list[ClientSummary]:
        summaries = (ClientSummary(each.name, each.enrolled_at, each.traits) for each in self._clients.all())
        return sorted(summaries, key=lambda summary: summary.name)

    def client(self, name: str) -> ClientRecord:
        with self._reading(name) as dossier:
            return ClientRecord(
                name=dossier.name,
                enrolled_at=dossier.enrolled_at,
                traits=dossier.traits,
                consents=dossier.consents,
                id_checks=dossier.id_checks,
                templates=dossier.templates,
                slots=dossier.slots,
                standing=dossier.standing,
                history=self._audit.entries(dossier.key),
            )

    def erase(self, client: str) -> None:
        """Destroy the client's key and rows. Their audit entries stay in the chain, and nobody can read them."""
        with self.transaction():
            dossier = self._clients.get(client)
            self._slots.retire(dossier.slots)
            self._clients.delete(dossier)
            disown(self._database, self._unlocked.key, client)
            self.record_event("client erased")

    def verify_audit(self) -> int:
        """Check the whole chain, and return the number of its entries."""
        return self._audit.verify()

    def reserve_slot(self, unit: str, capacity: int) -> int:
        """The lowest free slot, counted from 1. It is held for an hour, for `enrol` to assign."""
        with self.transaction():
            return self._slots.reserve(unit, capacity)

    def release_slot(self, unit: str, slot: int) -> None:
        """Give up a reservation. A slot that has been assigned since is left alone."""
        with self.transaction():
            self._slots.release(unit, slot)

    def slots_to_delete(self, unit: str | None = None) -> list[Slot]:
        with self._database.transaction(write=True):
            return self._slots.retired(unit)

    def slot_deleted(self, unit: str, slot: int) -> None:
        with self.transaction():
            self._slots.free(unit, slot)

    @contextmanager
    def _reading(self, client: str) -> Iterator[Dossier]:
        with self._database.transaction(write=False):
            yield self._clients.get(client)

    def _dossier_to_enrol(self, client: str, mode: EnrolMode) -> Dossier:
        if mode != EnrolMode.NEW:
            return self._clients.get(client)
        if self._clients.find(client):
            raise InputError(
                f"{client!r} is already enrolled", "Use --add to enrol more traits, or --replace to start afresh."
            )
        return Dossier(checked_name(client))

    def _follow_commit(self) -> None:
        """The change is stored, so a failure here must not say otherwise. The next write does what is left."""
        try:
            with self._database.transaction(write=True):
                self._audit.advance_head()
            scrub_if_requested(self._database)
        except VaultError as error:
            log.warning("The change is stored, but the vault's upkeep waits for the next one: %s", error)

"""The vault as its callers see it. Each method is atomic alone, and several can share a `transaction`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from biostation.core.errors import InputError
from biostation.edge.vault.base import STATION, atomic
from biostation.edge.vault.dossier import Dossier
from biostation.edge.vault.names import checked_name
from biostation.edge.vault.records import (
    ClientSummary,
    EnrolMode,
    GalleryEntry,
    Slot,
    Snapshot,
    Standing,
    StoredTemplate,
)
from biostation.edge.vault.removals import Removal
from biostation.edge.vault.rights import ClientRights
from biostation.edge.vault.slots import Slots


class Vault(ClientRights):
    """Get one from `create` or `open`. Threads may share it, and take turns; each process opens its own."""

    @atomic
    def check_enrolment(self, client: str, mode: EnrolMode) -> None:
        """Raise what `enrol` would for this name and mode, before anything is captured."""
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
        if not templates:
            raise InputError("There is no template to enrol", "Give at least one trait.")
        self._enrol(client, templates, mode, checked_name(operator, "operator"), list(digests), slots)

    @atomic
    def add_template(self, client: str, template: StoredTemplate, reason: str) -> None:
        """Add a template without a new ID check, as when a newer model has come."""
        dossier = self.dossiers.get(client)
        dossier.require_consent(template.trait)
        self.dossiers.add_templates(dossier, [template])
        details = {"trait": template.trait, "model_id": template.model_id, "reason": reason}
        self.dossiers.log(dossier, "template added", details, changes=True)

    @atomic
    def adapt(self, client: str, template: StoredTemplate, reason: str) -> None:
        """Take this as the adapted template of its trait and model. The enrolled one stays."""
        dossier = self.dossiers.get(client)
        alike = [
            held for held in dossier.templates if (held.trait, held.model_id) == (template.trait, template.model_id)
        ]
        if not alike:
            cause = f"{client!r} has no {template.trait} template for the model {template.model_id}"
            raise InputError(cause, "Enrol that trait with --add.")
        self.dossiers.drop_templates(dossier, (held for held in alike if held.adapted))
        self.dossiers.add_templates(dossier, [replace(template, adapted=True)])
        # It goes just before the enrolled one, so that it never outranks the template of a newer model.
        adapted = dossier.templates.pop(0)
        dossier.templates.insert(dossier.templates.index(next(held for held in alike if not held.adapted)), adapted)
        details = {"trait": template.trait, "model_id": template.model_id, "reason": reason}
        self.dossiers.log(dossier, "template adapted", details)

    @atomic
    def revert(self, client: str, operator: str, trait: str | None = None) -> int:
        """Go back to the enrolled templates, and return how many adapted ones were dropped."""
        dossier = self.dossiers.get(client)
        adapted = [held for held in dossier.templates if held.adapted and trait in (None, held.trait)]
        if adapted:
            traits = sorted({held.trait for held in adapted})
            self.remove(Removal(subject=self.dossiers.subject(dossier).hex(), kind="reverted", traits=traits), operator)
        return len(adapted)

    def snapshot(self, client: str, *, arrays: bool = True) -> Snapshot:
        """Without `arrays`, the templates are not read, and come empty."""
        with self._reading(client) as dossier:
            return Snapshot(
                handle=self.dossiers.subject(dossier).hex(),
                name=dossier.name,
                templates=self.dossiers.templates(dossier)
                if arrays
                else [each.holding({}) for each in dossier.templates],
                template_ids={held.id for held in dossier.enrolled},
                standing=dossier.standing,
                purposes=set(dossier.purposes),
                slots=dict(dossier.slots),
                decisions_today=dossier.decisions_today,
            )

    def fusion_profile(self, client: str) -> dict[str, Any] | None:
        with self._reading(client) as dossier:
            return deepcopy(dossier.fusion_profile)

    @atomic
    def set_fusion_profile(self, client: str, profile: Mapping[str, Any]) -> None:
        """What fusion has learnt of this client's scores. It goes when any of their templates is taken away."""
        dossier = self.dossiers.get(client)
        dossier.fusion_profile = deepcopy(dict(profile))
        self.dossiers.save(dossier)

    def templates(self, client: str) -> list[StoredTemplate]:
        """Newest first."""
        return self.snapshot(client).templates

    def template_ids(self, client: str) -> set[str]:
        """As in a snapshot, but empty for an unknown client."""
        with self.store.transaction(write=False):
            dossier = self.dossiers.find(client)
            return {template.id for template in dossier.enrolled} if dossier else set()

    def summary(self, client: str) -> ClientSummary | None:
        with self.store.transaction(write=False):
            dossier = self.dossiers.find(client)
            return ClientSummary(dossier.name, dossier.enrolled_at, dossier.traits) if dossier else None

    def clients(self) -> list[ClientSummary]:
        summaries = (ClientSummary(each.name, each.enrolled_at, each.traits) for each in self.dossiers.all())
        return sorted(summaries, key=lambda summary: summary.name)

    def gallery_version(self) -> int:
        """It rises whenever an enrolled template comes or goes. Take it before reading the gallery."""
        return self.trail.last_change()

    def gallery(self, since: int | None = None, *, arrays_of: Collection[str] | None = None) -> Iterator[GalleryEntry]:
        """The enrolled templates of every client, or of those who changed after a version, one client at a time.

        With `arrays_of`, the templates of all other traits are not read, and come empty.
        """
        everyone = (row["id"] for rows in self.store.batches("clients") for row in rows)
        for subject in everyone if since is None else set(self.trail.changes_since(since).values()) - {STATION}:
            with self.store.transaction(write=False):
                dossier = self.dossiers.by_subject(subject)
                templates = []
                for each in dossier.enrolled if dossier else ():
                    wanted = arrays_of is None or each.trait in arrays_of
                    templates.append(self.dossiers.template(dossier, each) if dossier and wanted else each.holding({}))
            yield GalleryEntry(subject.hex(), dossier.name if dossier else None, templates)

    def standing(self, client: str) -> Standing:
        with self._reading(client) as dossier:
            return dossier.standing

    @atomic
    def set_standing(self, client: str, standing: Standing) -> None:
        dossier = self.dossiers.get(client)
        if dossier.standing != standing:
            dossier.standing = standing
            self.dossiers.log(dossier, "standing", {"failures": standing.failures})

    @atomic
    def unlock(self, client: str, operator: str) -> None:
        """Forget the client's failures, once `operator` has checked their identity another way."""
        self.record_event("unlocked", client, {"operator": operator})
        self.set_standing(client, Standing())

    def seen_before(self, client: str, digests: Iterable[bytes]) -> set[bytes]:
        with self._reading(client) as dossier:
            return self.dossiers.remembered(dossier, digests)

    def record_decision(self, client: str, decision: Mapping[str, object], digests: Iterable[bytes]) -> None:
        self._record_decision(client, decision, list(digests))

    def slots(self, client: str) -> dict[str, int]:
        """The client's slot in each unit."""
        with self._reading(client) as dossier:
            return dict(dossier.slots)

    @atomic
    def reserve_slot(self, unit: str, capacity: int) -> int:
        """The lowest free slot, counted from 1. It is held for an hour, for `enrol` to assign."""
        return Slots(self.store).reserve(unit, capacity)

    @atomic
    def release_slot(self, unit: str, slot: int) -> None:
        """Give up a reservation. A slot that has been assigned since is left alone."""
        Slots(self.store).release(unit, slot)

    def slots_to_delete(self, unit: str | None = None) -> list[Slot]:
        with self.store.transaction(write=True):
            return Slots(self.store).retired(unit)

    @atomic
    def slot_deleted(self, unit: str, slot: int) -> None:
        Slots(self.store).free(unit, slot)

    @atomic
    def _enrol(
        self,
        client: str,
        templates: Sequence[StoredTemplate],
        mode: EnrolMode,
        operator: str,
        digests: Collection[bytes],
        slots: Sequence[Slot],
    ) -> None:
        traits = sorted({template.trait for template in templates})
        dossier = self._dossier_to_enrol(client, mode)
        if mode == EnrolMode.REPLACE:
            self._drop_traits(dossier, dossier.traits)
            self._note(Removal(subject=self.dossiers.subject(dossier).hex(), kind="replaced"))
            dossier.standing = Standing()
        dossier.refuse_repeats([(template.trait, template.model_id) for template in templates])
        dossier.note_enrolment(traits, operator)
        Slots(self.store).assign(slots)
        dossier.slots.extend(slots)
        self.dossiers.add_templates(dossier, templates)
        self.dossiers.remember(dossier, digests)
        self.dossiers.log(dossier, "enrolled", {"mode": mode, "traits": traits, "operator": operator}, changes=True)

    @atomic
    def _record_decision(self, client: str, decision: Mapping[str, object], digests: Collection[bytes]) -> None:
        dossier = self.dossiers.get(client)
        dossier.note_decision()
        self.dossiers.remember(dossier, digests)
        self.dossiers.log(dossier, "decision", decision)

    def _dossier_to_enrol(self, client: str, mode: EnrolMode) -> Dossier:
        if mode != EnrolMode.NEW:
            return self.dossiers.get(client)
        if self.dossiers.find(client):
            raise InputError(
                f"{client!r} is already enrolled", "Use --add to enrol more traits, or --replace to start afresh."
            )
        self.keyring.refresh()  # a new dossier must not go under a key that a rotation has retired
        return Dossier(name=checked_name(client))

"""What a client may ask of the vault: to see their data, to give and withdraw consent, and to be forgotten."""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from biostation.core.errors import InputError
from biostation.edge.vault.base import STATION, VaultBase, atomic
from biostation.edge.vault.dossier import Dossier
from biostation.edge.vault.names import checked_name
from biostation.edge.vault.records import ClientRecord, Purpose, Withdrawal
from biostation.edge.vault.removals import REMOVALS_SHELF, Removal, publish_removals
from biostation.edge.vault.shelves import Document, Shelf, disown
from biostation.edge.vault.slots import Slots

TRAIT_IN_SLOTS = "vein"
PSEUDONYM_BYTES = 16


class ClientRights(VaultBase):
    def client(self, name: str) -> ClientRecord:
        with self._reading(name) as dossier:
            return ClientRecord(
                name=dossier.name,
                enrolled_at=dossier.enrolled_at,
                traits=dossier.traits,
                last_seen_at=dossier.last_seen_at,
                purposes=sorted(dossier.purposes),
                consents=list(dossier.consents),
                withdrawals=list(dossier.withdrawals),
                id_checks=list(dossier.id_checks),
                templates=list(dossier.templates),
                slots=list(dossier.slots),
                standing=dossier.standing,
                fusion_profile=dossier.fusion_profile,
                history=self.dossiers.history(dossier),
            )

    def pseudonym(self, client: str, purpose: str) -> str:
        """The same for one client, purpose and vault. No other can be linked to it, nor can it after an erasure."""
        with self._reading(client) as dossier:
            return self._pseudonym(dossier, purpose)

    def has_consent(self, client: str, purpose: Purpose) -> bool:
        with self._reading(client) as dossier:
            return purpose in dossier.purposes

    @atomic
    def give_consent(self, client: str, purposes: Collection[str], operator: str) -> None:
        """Consent to a trait is given by enrolling it."""
        if not purposes or set(purposes) - set(Purpose):
            cause = f"There is no purpose called {', '.join(sorted(set(purposes) - set(Purpose)))!r}"
            raise InputError(cause if purposes else "No purpose is named", f"Use one of: {', '.join(Purpose)}.")
        dossier = self.dossiers.get(client)
        dossier.note_consent([], set(map(str, purposes)), checked_name(operator, "operator"))
        self.dossiers.log(dossier, "consent given", {"purposes": sorted(purposes), "operator": operator})

    @atomic
    def withdraw(
        self, client: str, operator: str, traits: Collection[str] = (), purposes: Collection[str] = ()
    ) -> None:
        """Destroy what rests on these consents. Records may speak of any trait, so all go when a trait does."""
        dossier = self.dossiers.get(client)
        never_given = (set(traits) - dossier.consented_traits) | (set(purposes) - dossier.purposes)
        if never_given or not (traits or purposes):
            cause = f"{client!r} has no consent to {', '.join(sorted(never_given))}"
            given = ", ".join(sorted(dossier.consented_traits | dossier.purposes)) or "none is left"
            raise InputError(cause if never_given else "No trait or purpose is named", f"Name one of theirs: {given}.")
        subject = self.dossiers.subject(dossier).hex()
        removal = Removal(subject=subject, kind="withdrawn", traits=sorted(set(traits)), purposes=sorted(set(purposes)))
        self.remove(removal, checked_name(operator, "operator"))

    @atomic
    def add_record(self, client: str, purpose: Purpose, document: Document, *, replace: bool = False) -> bool:
        """Keep a document for a purpose, if the client consents to it. With `replace`, their earlier ones go."""
        dossier = self.dossiers.get(client)
        if purpose not in dossier.purposes:
            return False
        if replace:
            self.records_shelf(purpose).clear(dossier)
        self.records_shelf(purpose).put(secrets.token_hex(16), document, client=client)
        self.dossiers.save(dossier)  # so that a withdrawal at the same moment cannot miss it
        return True

    def records(self, purpose: Purpose) -> Iterator[tuple[str, Document]]:
        """Oldest first, each with its client's pseudonym for this purpose."""
        owned = self.records_shelf(purpose).with_owners()
        return ((self._pseudonym(owner, purpose), document) for owner, document in owned if owner)

    def records_of(self, client: str, purpose: Purpose) -> list[Document]:
        return self.records_shelf(purpose).about(client)

    def records_shelf(self, purpose: str) -> Shelf:
        return self.shelf(f"{purpose} records")

    @atomic
    def erase(self, client: str) -> None:
        """Destroy the client's keys and rows. Their audit entries stay in the chain, and nobody can read them."""
        self.remove(Removal(subject=self.dossiers.subject(self.dossiers.get(client)).hex(), kind="erased"), "")

    @atomic
    def forget(self, name: str) -> None:
        """Take a name out of the documents on the shelves, for someone who is enrolled elsewhere."""
        disown(self.store, self.keyring, name, None)

    def erased_since(self, version: int, most: int) -> tuple[list[str], int]:
        """The handles of clients erased after a version of the gallery, and the version to ask from next."""
        with self.store.transaction(write=False):
            changes = self.trail.changes_since(version, most)
            subjects = set(changes.values()) - {STATION}
            if subjects:
                subjects -= {row["id"] for row in self.store.find("clients", id=list(subjects))}
        return sorted(subject.hex() for subject in subjects), max(changes, default=version)

    @atomic
    def remove(self, removal: Removal, operator: str) -> None:
        """Carry out a removal, now or again after a restore, and keep it for the next restore."""
        self._note(removal)
        if (dossier := self.dossiers.by_subject(bytes.fromhex(removal.subject))) is None:
            return
        match removal.kind:
            case "erased":
                Slots(self.store).retire(dossier.slots)
                disown(self.store, self.keyring, dossier.name, self.dossiers.subject(dossier))
                self.dossiers.delete(dossier)
                self.log_for_station("client erased", {})
                return
            case "withdrawn":
                self._drop_traits(dossier, removal.traits)
                for purpose in removal.purposes:
                    self.records_shelf(purpose).clear(dossier)
                dossier.note_withdrawal(Withdrawal(removal.traits, removal.purposes, operator, removal.at))
            case "replaced":
                self._drop_traits(dossier, dossier.traits)
            case "reverted":
                adapted = (held for held in dossier.templates if held.adapted and held.trait in removal.traits)
                self.dossiers.drop_templates(dossier, adapted)
                dossier.fusion_profile = None
        details = {"traits": removal.traits, "purposes": removal.purposes, "operator": operator}
        self.dossiers.log(dossier, removal.kind, details, changes=True)

    def _note(self, removal: Removal) -> None:
        self.shelf(REMOVALS_SHELF).put(removal.id, removal.model_dump())
        self.after_commit(publish_removals)

    def _drop_traits(self, dossier: Dossier, traits: Collection[str]) -> None:
        self.dossiers.drop_templates(dossier, (held for held in dossier.templates if held.trait in traits))
        if traits:  # a profile or a record may rest on any of them
            dossier.fusion_profile = None
            for purpose in Purpose:
                self.records_shelf(purpose).clear(dossier)
        if TRAIT_IN_SLOTS in traits or not dossier.templates:
            Slots(self.store).retire(dossier.slots)
            dossier.slots.clear()

    def _pseudonym(self, dossier: Dossier, purpose: str) -> str:
        return dossier.key.tag("pseudonym", self.dossiers.subject(dossier), purpose)[:PSEUDONYM_BYTES].hex()

    @contextmanager
    def _reading(self, client: str) -> Iterator[Dossier]:
        with self.store.transaction(write=False):
            yield self.dossiers.get(client)

"""A client's one sealed record: their name, their key, and the list of what else must be there."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from biostation.core.errors import InputError
from biostation.core.sealing import Key
from biostation.edge.vault.records import Consent, IdCheck, Slot, Standing, TemplateDescription, now


@dataclass
class Dossier:
    name: str
    key: Key = field(default_factory=Key.generate)
    revision: int = 0  # the audit entry of the last change
    enrolled_at: str = field(default_factory=now)
    consents: list[Consent] = field(default_factory=list)
    id_checks: list[IdCheck] = field(default_factory=list)
    templates: list[TemplateDescription] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)
    standing: Standing = field(default_factory=Standing)

    @property
    def traits(self) -> list[str]:
        return sorted({template.trait for template in self.templates})

    def note_enrolment(self, traits: list[str], operator: str) -> None:
        self.consents.append(Consent(traits, operator, now()))
        self.id_checks.append(IdCheck(operator, now()))

    def require_consent(self, trait: str) -> None:
        if not any(trait in consent.traits for consent in self.consents):
            raise InputError(f"{self.name!r} has not consented to {trait}", "Enrol that trait with --add.")

    def refuse_repeats(self, models: list[tuple[str, str]]) -> None:
        """An enrolment never brings a second template for one trait and model."""
        held = {(template.trait, template.model_id) for template in self.templates}
        for trait, model_id in models:
            if (trait, model_id) in held:
                raise InputError(
                    f"{self.name!r} already has a {trait} template for the model {model_id}",
                    "Leave that trait out, or enrol every trait afresh with --replace.",
                )
            held.add((trait, model_id))

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self) | {"key": self.key.secret.hex()}).encode()

    @classmethod
    def from_bytes(cls, encoded: bytes) -> Self:
        fields = json.loads(encoded)
        return cls(
            name=fields["name"],
            key=Key(bytes.fromhex(fields["key"])),
            revision=fields["revision"],
            enrolled_at=fields["enrolled_at"],
            consents=[Consent(**consent) for consent in fields["consents"]],
            id_checks=[IdCheck(**check) for check in fields["id_checks"]],
            templates=[TemplateDescription(**template) for template in fields["templates"]],
            slots=[(unit, slot) for unit, slot in fields["slots"]],
            standing=Standing(**fields["standing"]),
        )

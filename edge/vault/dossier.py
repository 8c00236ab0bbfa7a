"""A client's one sealed record: their name, their keys, and the list of what else must be there."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, Field

from biostation.core.errors import InputError
from biostation.core.sealing import Key
from biostation.edge.vault.keyring import StoredKey
from biostation.edge.vault.records import Consent, IdCheck, Slot, Standing, TemplateDescription, Withdrawal, now


class Period(BaseModel):
    """A month of a client's history. Its entries expire by the loss of its key, and so stay in the chain."""

    month: str
    first_sequence: int
    key: StoredKey = Field(default_factory=Key.generate)


class Dossier(BaseModel):
    name: str
    key: StoredKey = Field(default_factory=Key.generate)
    sequence: int = 0  # of the client's last audit entry
    periods: list[Period] = Field(default_factory=list)
    enrolled_at: str = Field(default_factory=now)
    last_seen_at: str = Field(default_factory=now)
    consented_traits: set[str] = Field(default_factory=set)
    purposes: set[str] = Field(default_factory=set)
    consents: list[Consent] = Field(default_factory=list)
    withdrawals: list[Withdrawal] = Field(default_factory=list)
    id_checks: list[IdCheck] = Field(default_factory=list)
    templates: list[TemplateDescription] = Field(default_factory=list)
    template_keys: dict[str, StoredKey] = Field(default_factory=dict)
    digests: set[str] = Field(default_factory=set)  # the first of the replay memory
    slots: list[Slot] = Field(default_factory=list)
    standing: Standing = Field(default_factory=Standing)
    decisions_on: dict[str, int] = Field(default_factory=dict)  # the last day that had any
    fusion_profile: dict[str, Any] | None = None

    @property
    def traits(self) -> list[str]:
        return sorted({template.trait for template in self.templates})

    @property
    def enrolled(self) -> list[TemplateDescription]:
        return [template for template in self.templates if not template.adapted]

    @property
    def decisions_today(self) -> int:
        return self.decisions_on.get(_today(), 0)

    def note_decision(self) -> None:
        self.last_seen_at, self.decisions_on = now(), {_today(): self.decisions_today + 1}

    def key_for_next_entry(self, at: str) -> Key:
        self.sequence += 1
        if not self.periods or self.periods[-1].month != month_of(at):
            self.periods.append(Period(month=month_of(at), first_sequence=self.sequence))
        return self.periods[-1].key

    def key_of_entry(self, sequence: int) -> Key | None:
        """None once it has expired."""
        return next((period.key for period in reversed(self.periods) if period.first_sequence <= sequence), None)

    def note_enrolment(self, traits: list[str], operator: str) -> None:
        self.note_consent(traits, [], operator)
        self.id_checks.append(IdCheck(operator, now()))
        self.last_seen_at = now()

    def note_consent(self, traits: Collection[str], purposes: Collection[str], operator: str) -> None:
        self.consented_traits.update(traits)
        self.purposes.update(purposes)
        self.consents.append(Consent(sorted(traits), sorted(purposes), operator, now()))

    def note_withdrawal(self, withdrawal: Withdrawal) -> None:
        self.consented_traits.difference_update(withdrawal.traits)
        self.purposes.difference_update(withdrawal.purposes)
        self.withdrawals.append(withdrawal)

    def require_consent(self, trait: str) -> None:
        if trait not in self.consented_traits:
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


def month_of(at: str) -> str:
    return at[: len("2000-01")]


def _today() -> str:
    return now().partition("T")[0]

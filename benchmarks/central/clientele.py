"""Many clients, made from a few synthetic people."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pymongo import MongoClient

from biostation.edge.modalities import TRAITS
from biostation.edge.vault import EnrolMode, StoredTemplate, Vault
from biostation.edge.verifier.decision import FILE_DEVICE, Presentation
from biostation.edge.verifier.enrolment import enrolment_probes
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.probe import Probe
from biostation.workflows.demo.cast import SyntheticPerson

PEOPLE = 4
PER_TRANSACTION = 100
FILLER_PER_WRITE = 5000
FILLER_TEMPLATE_BYTES = 256


class Clientele:
    """Client n has the templates of person n modulo PEOPLE, under a key of their own."""

    def __init__(self, models: ModelStore, traits: Sequence[str]) -> None:
        self.sensors = frozenset((trait, FILE_DEVICE) for trait in traits)
        self._models = models
        self._templates = [[self._template(person, trait) for trait in traits] for person in range(PEOPLE)]
        self._visits = [[self._probes(person, trait, [-1])[0] for trait in traits] for person in range(PEOPLE)]

    @staticmethod
    def name(number: int) -> str:
        return f"client {number}"

    def visit(self, number: int) -> list[Probe]:
        """Features as the station would have extracted them, with new digests so that they are no replay."""
        return [replace(probe, digests=(secrets.token_bytes(32),)) for probe in self._visits[number % PEOPLE]]

    def enrol(self, vault: Vault, count: int) -> None:
        for start in range(0, count, PER_TRANSACTION):
            with vault.transaction():
                for number in range(start, min(start + PER_TRANSACTION, count)):
                    templates = self._templates[number % PEOPLE]
                    vault.enrol(self.name(number), templates, mode=EnrolMode.NEW, operator="loader", digests=())

    def _probes(self, person: int, trait: str, numbers: Sequence[int]) -> list[Probe]:
        samples = (SyntheticPerson(person + 1).sample(trait, number) for number in numbers)
        return enrolment_probes(self._models, [Presentation(trait, sample, trait) for sample in samples])

    def _template(self, person: int, trait: str) -> StoredTemplate:
        probes = self._probes(person, trait, range(TRAITS[trait].enrolment_samples))
        matcher = self._models.find(probes[0].model_id)
        assert matcher is not None
        self._models.keep(matcher)
        return StoredTemplate(trait, matcher.model_id, FILE_DEVICE, matcher.enrol([probe.features for probe in probes]))


def add_filler(database_url: str, numbers: range) -> None:
    """Rows of noise for clients who never visit. They grow each index as real ones would, in a hundredth of the time.

    Their templates are short, so the database's cache is not tried as it would be by whole ones.
    """
    with MongoClient[dict[str, Any]](database_url) as connection:
        database = connection.get_default_database()
        dossier, template, entry = (database[table].find_one() or {} for table in ("clients", "templates", "audit"))
        template["sealed"] = template["sealed"][:FILLER_TEMPLATE_BYTES]
        templates_each = database.templates.count_documents({"subject": template["subject"]})
        for start in range(0, len(numbers), FILLER_PER_WRITE):
            subjects = {number: _like(dossier["_id"]) for number in numbers[start : start + FILLER_PER_WRITE]}
            rows = subjects.values()
            database.clients.insert_many(dossier | {"_id": each, "lookup": _like(dossier["lookup"])} for each in rows)
            database.audit.insert_many(entry | {"_id": -number, "subject": each} for number, each in subjects.items())
            database.templates.insert_many(
                template | {"_id": _like(template["_id"]), "subject": each} for each in [*rows] * templates_each
            )


def _like(key: bytes | str) -> bytes | str:
    noise = secrets.token_bytes(len(key))
    return noise if isinstance(key, bytes) else noise.hex()[: len(key)]

"""Samples become one client's templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from biostation.core.errors import InputError
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.vault import EnrolMode, Purpose, StoredTemplate, Vault
from biostation.edge.verifier.decision import Origin, Presentation
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.probe import Probe, mean_quality, probe_of

MOST_SAMPLES = 50  # of one trait

DuplicateCheck: TypeAlias = Literal["clear", "inconclusive", "overruled"]


class Duplicate(InputError):
    """The person seems to be enrolled under another name. It names nobody: the caller may have no right to know."""


@dataclass(frozen=True)
class EnrolledTrait:
    trait: str
    samples: int
    quality: float  # the mean of the samples'
    model_id: str


@dataclass(frozen=True)
class Enrolment:
    client: str
    traits: tuple[EnrolledTrait, ...]
    test: bool
    duplicate_check: DuplicateCheck = "inconclusive"


@dataclass(frozen=True)
class EnrolmentOrder:
    client: str
    mode: EnrolMode
    operator: str  # who checked the ID and took the consent
    probes: Sequence[Probe]
    distinct: bool = False  # the operator knows that they are nobody else who is enrolled
    purposes: tuple[Purpose, ...] = ()  # that they consent to as well


def enrolment_probes(models: ModelStore, given: Sequence[Presentation]) -> list[Probe]:
    """The station's half. One unusable sample stops the enrolment."""
    firsts: dict[str, Presentation] = {}
    probes = []
    for presentation in given:
        first = firsts.setdefault(presentation.trait, presentation)
        matcher = models.default(TRAITS[first.trait], first.sample)
        if not isinstance(presentation.sample, matcher.sample_types):
            cause = f"{first.label} and {presentation.label} come from different kinds of sensor"
            raise InputError(cause, "Enrol with one kind, then add the other with --add.")
        probes.append(probe_of(matcher, presentation))
    return probes


class PreparedEnrolment:
    """The vault's half: templates that are ready to be stored, all or none."""

    def __init__(self, models: ModelStore, order: EnrolmentOrder) -> None:
        if not order.probes:
            raise InputError("There is no sample to enrol", "Give files with --from, or add devices to station.toml.")
        self._order = order
        self._digests = _distinct_digests(order.probes)
        self._templates: list[StoredTemplate] = []
        self._traits: list[EnrolledTrait] = []
        matchers = []
        for trait in dict.fromkeys(probe.trait for probe in order.probes):
            probes = [probe for probe in order.probes if probe.trait == trait]
            matchers.append(matcher := _matcher_for_all(models, probes))
            if probes[0].origin is Origin.FILE:  # at the desk, the operator sees who gives them
                _require_one_person(matcher, probes)
            features = [probe.features for probe in probes]
            arrays, quality = matcher.enrol(features), mean_quality(features)
            self._templates.append(
                StoredTemplate(trait, matcher.model_id, probes[0].device_model, arrays, quality=quality)
            )
            self._traits.append(EnrolledTrait(trait, len(features), quality, matcher.model_id))
        for matcher in matchers:
            models.keep(matcher)

    def store(self, vault: Vault, duplicate_check: DuplicateCheck) -> Enrolment:
        order, slots = self._order, [probe.slot for probe in self._order.probes if probe.slot]
        if vault.live and (simulated := [probe.label for probe in order.probes if probe.origin is Origin.SIMULATED]):
            raise InputError(
                f"{simulated[0]}: a live home enrols no simulated person", "Use a test home for simulators."
            )
        with vault.transaction():
            vault.enrol(
                order.client,
                self._templates,
                mode=order.mode,
                operator=order.operator,
                digests=self._digests,
                slots=slots,
            )
            if order.purposes:
                vault.give_consent(order.client, order.purposes, order.operator)
            if duplicate_check == "overruled":
                vault.record_event("duplicate check overruled", order.client, {"operator": order.operator})
        return Enrolment(order.client, tuple(self._traits), not vault.live, duplicate_check)


def _matcher_for_all(models: ModelStore, probes: Sequence[Probe]) -> Matcher[Any]:
    trait, model_id = probes[0].trait, probes[0].model_id
    matcher = models.find(model_id)
    if matcher is None or not model_id.startswith(f"{trait}-") or any(each.model_id != model_id for each in probes):
        cause = f"The {trait} features are of the model {model_id}, which the centre does not have"
        raise InputError(cause, "Give the station the centre's release and its models folder.")
    if not matcher.fewest_samples <= len(probes) <= MOST_SAMPLES:
        cause = f"Enrolling {trait} takes {matcher.fewest_samples} to {MOST_SAMPLES} samples"
        raise InputError(f"{cause}, not {len(probes)}", f"Give --from {trait}=FILE once for each.")
    return matcher


def _require_one_person(matcher: Matcher[Any], given: Sequence[Probe]) -> None:
    """A template of two people would accept both. A chain of likeness must join all the samples."""
    if matcher.stranger_score is None:
        return
    singles = [matcher.enrol([each.features]) for each in given]
    alike = np.array([matcher.compare(singles, each.features) for each in given]) >= matcher.stranger_score
    reached = np.arange(len(given)) == 0
    for _ in given:
        reached |= (alike | alike.T)[reached].any(axis=0)
    if not reached.all():
        cause = (
            f"{given[int(np.argmin(reached))].label} does not look like the same {given[0].trait} as {given[0].label}"
        )
        raise InputError(cause, "Enrol with files of one person, and of one hand or finger.")


def _distinct_digests(given: Sequence[Probe]) -> list[bytes]:
    givers: dict[bytes, Probe] = {}
    for probe in given:
        for digest in probe.digests:
            earlier = givers.setdefault(digest, probe)
            if earlier is not probe:
                raise InputError(
                    f"{probe.label} repeats {earlier.label}", "Enrol with samples that were given one by one."
                )
    return list(givers)

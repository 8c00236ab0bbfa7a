"""Samples become one client's templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biostation.core.errors import InputError, SpoofSuspected, TryAgain
from biostation.core.samples import UnitAnswer
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.vault import EnrolMode, StoredTemplate, Vault
from biostation.edge.verifier.decision import Origin, Presentation
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.replay import replay_digests

MOST_SAMPLES = 50  # of one trait


@dataclass(frozen=True)
class EnrolledTrait:
    trait: str
    samples: int
    quality: float  # of the poorest sample
    model_id: str


@dataclass(frozen=True)
class Enrolment:
    client: str
    traits: tuple[EnrolledTrait, ...]
    test: bool


class PreparedEnrolment:
    """Templates that are ready to be stored, all or none. One unusable sample stops the enrolment."""

    def __init__(self, models: ModelStore, given: Sequence[Presentation]) -> None:
        if not given:
            raise InputError("There is no sample to enrol", "Give files with --from, or add devices to station.toml.")
        self._digests = _distinct_digests(given)
        self._slots = [(p.sample.unit, p.sample.slot) for p in given if isinstance(p.sample, UnitAnswer)]
        self._templates: list[StoredTemplate] = []
        self._traits: list[EnrolledTrait] = []
        matchers = []
        for trait in dict.fromkeys(presentation.trait for presentation in given):
            presentations = [presentation for presentation in given if presentation.trait == trait]
            matchers.append(matcher := _matcher_for_all(models, presentations))
            features = [extract(matcher, presentation) for presentation in presentations]
            if presentations[0].origin is Origin.FILE:  # at the desk, the operator sees who gives them
                _require_one_person(matcher, presentations, features)
            arrays, quality = matcher.enrol(features), float(min(each.quality for each in features))
            self._templates.append(StoredTemplate(trait, matcher.model_id, presentations[0].device_model, arrays))
            self._traits.append(EnrolledTrait(trait, len(features), quality, matcher.model_id))
        for matcher in matchers:
            models.keep(matcher)

    def store(self, vault: Vault, client: str, mode: EnrolMode, operator: str) -> Enrolment:
        vault.enrol(client, self._templates, mode=mode, operator=operator, digests=self._digests, slots=self._slots)
        return Enrolment(client, tuple(self._traits), test=not vault.live)


def extract(matcher: Matcher[Any], presentation: Presentation) -> Features:
    """The sample's features, or an error that names its file or device."""
    try:
        return matcher.extract(presentation.sample)
    except (TryAgain, SpoofSuspected) as error:
        raise type(error)(f"{presentation.label}: {error.cause}", error.remedy) from None


def _matcher_for_all(models: ModelStore, presentations: Sequence[Presentation]) -> Matcher[Any]:
    first = presentations[0]
    matcher = models.default(TRAITS[first.trait], first.sample)
    for other in presentations:
        if not isinstance(other.sample, matcher.sample_types):
            cause = f"{first.label} and {other.label} come from different kinds of sensor"
            raise InputError(cause, "Enrol with one kind, then add the other with --add.")
    if not matcher.fewest_samples <= len(presentations) <= MOST_SAMPLES:
        extract(matcher, first)  # a bad sample is the more useful thing to hear about
        cause = f"Enrolling {first.trait} takes {matcher.fewest_samples} to {MOST_SAMPLES} samples"
        raise InputError(f"{cause}, not {len(presentations)}", f"Give --from {first.trait}=FILE once for each.")
    return matcher


def _require_one_person(matcher: Matcher[Any], given: Sequence[Presentation], features: Sequence[Features]) -> None:
    """A template of two people would accept both. A chain of likeness must join all the samples."""
    if matcher.stranger_score is None:
        return
    singles = [matcher.enrol([each]) for each in features]
    alike = np.array([matcher.compare(singles, each) for each in features]) >= matcher.stranger_score
    reached = np.arange(len(given)) == 0
    for _ in given:
        reached |= (alike | alike.T)[reached].any(axis=0)
    if not reached.all():
        cause = (
            f"{given[int(np.argmin(reached))].label} does not look like the same {given[0].trait} as {given[0].label}"
        )
        raise InputError(cause, "Enrol with files of one person, and of one hand or finger.")


def _distinct_digests(given: Sequence[Presentation]) -> list[bytes]:
    givers: dict[bytes, Presentation] = {}
    for presentation in given:
        for digest in replay_digests(presentation.sample):
            earlier = givers.setdefault(digest, presentation)
            if earlier is not presentation:
                cause = f"{presentation.label} repeats {earlier.label}"
                raise InputError(cause, "Enrol with samples that were given one by one.")
    return list(givers)

"""Samples become one client's templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from biostation.core.errors import InputError, SpoofSuspected, TryAgain
from biostation.core.samples import UnitAnswer
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.vault import EnrolMode, StoredTemplate, Vault
from biostation.edge.verifier.decision import Presentation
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


def enrol(
    vault: Vault, models: ModelStore, client: str, given: Sequence[Presentation], *, mode: EnrolMode, operator: str
) -> Enrolment:
    """All of it is stored, or none: one unusable sample stops the enrolment."""
    if not given:
        raise InputError("There is no sample to enrol", "Give files with --from, or add devices to station.toml.")
    digests = _distinct_digests(given)
    templates, summaries = [], []
    for trait in dict.fromkeys(presentation.trait for presentation in given):
        presentations = [presentation for presentation in given if presentation.trait == trait]
        matcher = _matcher_for_all(models, presentations)
        features = [extract(matcher, presentation) for presentation in presentations]
        templates.append(
            StoredTemplate(trait, matcher.model_id, presentations[0].device_model, matcher.enrol(features))
        )
        summaries.append(
            (matcher, EnrolledTrait(trait, len(features), min(f.quality for f in features), matcher.model_id))
        )
    for matcher, _ in summaries:
        models.keep(matcher)
    slots = [(p.sample.unit, p.sample.slot) for p in given if isinstance(p.sample, UnitAnswer)]
    vault.enrol(client, templates, mode=mode, operator=operator, digests=digests, slots=slots)
    return Enrolment(client, tuple(summary for _, summary in summaries), test=not vault.live)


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


def _distinct_digests(given: Sequence[Presentation]) -> list[bytes]:
    givers: dict[bytes, Presentation] = {}
    for presentation in given:
        for digest in replay_digests(presentation.sample):
            earlier = givers.setdefault(digest, presentation)
            if earlier is not presentation:
                cause = f"{presentation.label} repeats {earlier.label}"
                raise InputError(cause, "Enrol with samples that were given one by one.")
    return list(givers)

"""The station's half of matching: a sample becomes features, and goes no further itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import UnitAnswer
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.verifier.decision import Origin, Presentation
from biostation.edge.verifier.replay import replay_digests


@dataclass(frozen=True)
class Probe:
    """One sample's features, by one model. Only that model may compare them."""

    trait: str
    label: str
    origin: Origin
    device_model: str
    model_id: str
    features: Features
    digests: tuple[bytes, ...] = field(repr=False)  # by which a replay is known
    slot: tuple[str, int] | None = None  # of a unit that keeps its own templates


def extract(matcher: Matcher[Any], presentation: Presentation) -> Features:
    """The sample's features, or an error that names its file or device."""
    try:
        return matcher.extract(presentation.sample)
    except (TryAgain, SpoofSuspected) as error:
        raise type(error)(f"{presentation.label}: {error.cause}", error.remedy) from None


def mean_quality(samples: Sequence[Features]) -> float:
    """Of the template that they make."""
    return fmean(each.quality for each in samples)


def probe_of(matcher: Matcher[Any], given: Presentation) -> Probe:
    features, digests = extract(matcher, given), tuple(replay_digests(given.sample))
    slot = (given.sample.unit, given.sample.slot) if isinstance(given.sample, UnitAnswer) else None
    return Probe(given.trait, given.label, given.origin, given.device_model, matcher.model_id, features, digests, slot)

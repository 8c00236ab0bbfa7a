"""Rehearses with a synthetic person, so that no client waits for a kernel or a model to load."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from biostation.core.errors import BiostationError, SpoofSuspected, TryAgain
from biostation.core.samples import Motion, Sample
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.rules import rehearse_rule
from biostation.workflows.demo.cast import SyntheticPerson

log = logging.getLogger(__name__)

SWAY_READINGS = 200
SWAY_DPS_PER_G = 100


def warm_up(home: Path, models: ModelStore, traits: Iterable[str]) -> None:
    """A damaged model is logged and passed over: the clients of every other model can still be served."""
    for trait in traits:
        kept = [path.parent.name for path in home.glob(f"models/{trait}-*/background.npz")]
        for sample in _synthetic_samples(trait):
            TRAITS[trait].endpointer().feed(sample)
            for matcher in _matchers_in_use(models, trait, kept, sample):
                _rehearse(matcher, sample)
    try:
        rehearse_rule(home)
    except BiostationError as error:
        log.error("The fusion rule cannot be used: %s", error)


def _synthetic_samples(trait: str) -> list[Sample]:
    """One of each kind that the trait's devices give. A trait from another package has none."""
    try:
        samples = [SyntheticPerson(0).sample(trait, 0)]
    except ModuleNotFoundError:
        return []
    return [*samples, _pen_like_motion()] if trait == "signature" else samples


def _pen_like_motion() -> Motion:
    """A hip's sway serves as well as the simulated motion pen, whose imports would cost 0.15 s."""
    [walk] = _synthetic_samples("gait")
    assert isinstance(walk, Motion)
    sway_g = walk.acceleration_g[:SWAY_READINGS]
    return Motion(walk.time_s[:SWAY_READINGS], sway_g, SWAY_DPS_PER_G * (sway_g - sway_g.mean(axis=0)).cumsum(axis=0))


def _matchers_in_use(models: ModelStore, trait: str, kept: list[str], sample: Sample) -> Iterator[Matcher[Any]]:
    """The one that would enrol now, and each one that the home keeps for its templates."""
    for model_id in (None, *kept):
        try:
            matcher = models.load(model_id) if model_id else models.default(TRAITS[trait], sample)
        except BiostationError as error:
            log.error("A model of %s cannot be used: %s", trait, error)
        else:
            if isinstance(sample, matcher.sample_types):
                yield matcher


def _rehearse(matcher: Matcher[Any], sample: Sample) -> None:
    with suppress(TryAgain, SpoofSuspected):  # a model that was trained on the spot may not take a synthetic person
        features = matcher.extract(sample)
        matcher.compare([matcher.enrol([features] * matcher.fewest_samples)], features)

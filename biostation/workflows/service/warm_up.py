"""Rehearses a verification with a synthetic person, so that no client waits for a kernel or a model to load."""

import logging
import pkgutil
from collections.abc import Iterable

from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore

log = logging.getLogger(__name__)


def warm_up(home: Home, models: ModelStore, traits: Iterable[str]) -> None:
    for trait in traits:
        sample = pkgutil.resolve_name(f"biostation.simulators.people.{trait}:{trait}")(0, 0)
        matcher = models.default(TRAITS[trait], sample)
        features = matcher.extract(sample)
        matcher.compare([matcher.enrol([features])], features)

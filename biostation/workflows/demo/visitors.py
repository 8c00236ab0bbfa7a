"""People who answer a simulated desk's requests."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from biostation.core.samples import Audio, DepthImage, Image, Sample, UnitAnswer
from biostation.edge.station.attendant import Request
from biostation.simulators import SIMULATORS
from biostation.workflows.demo.cast import Person, SyntheticPerson
from biostation.workflows.simulation.people import finger_of, playable

PEOPLE = 3


@dataclass
class Visitor:
    """Gives each trait's samples from number `first` on. Devices must be named after their drivers."""

    person: Person
    first: int
    signature: Sample | None = None  # in place of their own
    given: Counter[str] = field(default_factory=Counter)

    def __call__(self, request: Request) -> Sample:
        wanted = SIMULATORS[request.device].plays
        if wanted is UnitAnswer:
            return finger_of(self.person.seed)
        number = self.first + self.given[request.trait]
        self.given[request.trait] += 1
        forgery = self.signature if request.trait == "signature" else None
        return playable(forgery or self.person.sample(request.trait, number, request.challenge), wanted)


class Visitors:
    """Whoever `current` names stands at the desk. No sample is given twice, or it would be a replay."""

    def __init__(self, first: int = 0) -> None:
        people = [f"Synthetic person {seed + 1}" for seed in range(PEOPLE)]
        self._hesitant = f"{people[0]}, poor at the first try"
        self._seeds = {name: seed for seed, name in enumerate(people)} | {self._hesitant: 0}
        self.choices = list(self._seeds)
        self.current = people[0]
        self._numbers = itertools.count(first)

    def __call__(self, request: Request) -> Sample:
        sample = Visitor(SyntheticPerson(self._seeds[self.current]), next(self._numbers))(request)
        return _spoilt(sample) if self.current == self._hesitant and request.hint is None else sample


def _spoilt(sample: Sample) -> Sample:
    """Too little of it, or nothing to see."""
    match sample:
        case Image(pixels):
            return replace(sample, pixels=np.full_like(pixels, 128))
        case DepthImage(depth_mm):
            return replace(sample, depth_mm=np.zeros_like(depth_mm))
        case Audio(waveform):
            return replace(sample, waveform=waveform / np.float32(1000))
        case UnitAnswer():
            return replace(sample, matched=False)
        case _:
            cut: dict[str, Any] = {name: v[:5] for name, v in vars(sample).items() if isinstance(v, np.ndarray)}
            return replace(sample, **cut)

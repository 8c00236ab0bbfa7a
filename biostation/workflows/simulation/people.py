"""Who stands at a home's simulated devices, and what they give."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from biostation.calibration.cohort import PersonFiles
from biostation.core.errors import InputError, TryAgain
from biostation.core.samples import DepthImage, Image, PenTrace, Sample, UnitAnswer
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.trait import Challenge
from biostation.edge.station.attendant import Request
from biostation.simulators.people.pen_motion import pen_motion
from biostation.simulators.stage import Scene, Stage
from biostation.workflows.demo.cast import SyntheticPerson, cohorts_in

SYNTHETIC_PEOPLE = 1000  # for each seed


def sample_for(
    plays: type[Sample], trait: str, person: int = 0, number: int = 0, challenge: Challenge | None = None
) -> Sample:
    """A synthetic person's sample, for a simulator that `plays` this type."""
    if plays is UnitAnswer:
        return finger_of(person)
    return playable(SyntheticPerson(person).sample(trait, number, challenge), plays)


def finger_of(person: int) -> UnitAnswer:
    return UnitAnswer(unit="", slot=person + 1, matched=True)  # to the simulator, a slot is a finger


def playable(sample: Sample, plays: type[Sample]) -> Sample:
    """A motion pen feels a signature as motion."""
    if isinstance(sample, PenTrace) and plays is not PenTrace:
        return pen_motion(sample, seed=len(sample.time_s))
    return sample


class Cast(Protocol):
    """Its people count from 0, and so do their samples."""

    def __len__(self) -> int: ...

    def sample(self, person: int, number: int, plays: type[Sample], request: Request) -> Sample | None:
        """None if they have no more of this kind."""


def cast_of(scene: Scene) -> Cast:
    return _cast(scene.source, scene.seed, scene.loop)


def next_sample(stage: Stage, plays: type[Sample], request: Request) -> Sample | None:
    """From whoever is at the desk. While no simulation runs, that is the first synthetic person."""
    scene = stage.scene() or Scene(process=(0, 0))
    if scene.person is None:
        return None
    number = stage.next_number(f"{scene.source or scene.seed} {scene.person} {request.device}")
    return cast_of(scene).sample(scene.person - 1, number, plays, request)


@lru_cache(maxsize=1)
def _cast(source: Path | None, seed: int, loop: bool) -> Cast:
    if source is None:
        return _Synthetic(seed)
    return _DataFolder(source, loop) if source.is_dir() else _Recorded(source, loop)


class _Synthetic:
    def __init__(self, seed: int) -> None:
        self._first = seed * SYNTHETIC_PEOPLE

    def __len__(self) -> int:
        return SYNTHETIC_PEOPLE

    def sample(self, person: int, number: int, plays: type[Sample], request: Request) -> Sample:
        return sample_for(plays, request.trait, self._first + person, number, request.challenge)


class _DataFolder:
    """A person is the one at that place in each trait's folder: a chimera, unless the folders list the same people."""

    def __init__(self, data: Path, loop: bool) -> None:
        self._cohorts: dict[str, list[PersonFiles]] = cohorts_in(data)
        self._loop = loop
        if not len(self):
            raise InputError(f"{data} holds no recordings of people", "Lay it out as TRAIT/PERSON/FILE.")

    def __len__(self) -> int:
        return max(map(len, self._cohorts.values()), default=0)

    def sample(self, person: int, number: int, plays: type[Sample], request: Request) -> Sample | None:
        if plays is UnitAnswer:
            return finger_of(person)
        people = self._cohorts.get(request.trait, [])
        files = people[person].genuine if person < len(people) else []
        place = _place(number, files, self._loop)
        return None if place is None else playable(TRAITS[request.trait].read_file(files[place]), plays)


class _Recorded:
    """One person, who gives the recorded captures in turn, or else all that the device recorded."""

    def __init__(self, path: Path, loop: bool) -> None:
        from biostation.simulators.recordings import Recording  # slow to import

        self._recording, self._loop = Recording(path), loop

    def __len__(self) -> int:
        return 1

    def sample(self, person: int, number: int, plays: type[Sample], request: Request) -> Sample | None:
        if (device := self._counterpart(request)) is None:
            return None
        samples = self._recording.captures(device) or list(islice(self._unasked(device, request.trait), number + 1))
        place = _place(number, samples, self._loop)
        return None if place is None else playable(samples[place], plays)

    def _counterpart(self, request: Request) -> str | None:
        """The recorded device of the same name, or else the first of the same trait."""
        names = [name for name, device in self._recording.devices.items() if device.trait == request.trait]
        return request.device if request.device in names else next(iter(names), None)

    def _unasked(self, device: str, trait: str) -> Iterator[Sample]:
        """A series is one sample for each opening. Most frames may show an empty desk, so the trait picks some."""
        samples = self._recording.samples(device)
        for first in samples:
            if isinstance(first, Image | DepthImage):
                endpointer = TRAITS[trait].endpointer()
                any(map(endpointer.feed, chain([first], samples)))  # up to the frame that completes it
                with suppress(TryAgain):
                    yield endpointer.sample()
            else:  # a touch of a closed unit is recorded as a "no", whoever made it
                yield finger_of(0) if isinstance(first, UnitAnswer) else first


def _place(number: int, among: Sequence[object], loop: bool) -> int | None:
    return number % len(among) if number < len(among) or (loop and among) else None

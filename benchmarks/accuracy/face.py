"""Face: enrol on a person's first three pictures and probe with the rest."""

import csv
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.result import Result
from biostation.calibration.trials import Probe, Trial, run_trials
from biostation.core.arrays import pack_arrays
from biostation.core.samples import Floats, Image
from biostation.edge.modalities.downloads import fetch_background
from biostation.edge.modalities.face import TRAIT, occlusion
from biostation.edge.modalities.face.alignment import align
from biostation.edge.modalities.face.classic import ClassicMatcher, GaborMatcher, HogLbpMatcher
from biostation.edge.modalities.face.landmarks import train_stages
from biostation.edge.modalities.face.sface import SFaceMatcher
from biostation.edge.modalities.matcher import Matcher

TEST_MODELS = Path(__file__).parents[2] / ".test-models"
# Model-labelled: the mean of YuNet's landmarks on each picture and on its mirror image.
ORL_LANDMARKS = Path(__file__).with_name("face_orl_landmarks.csv")

People = Mapping[str, Sequence[Image]]


def results(data: Path) -> Iterator[Result]:
    """The no-download matchers are calibrated on both sets: strangers score higher in pictures unlike face-orl's."""
    orl, lfw = read_people(data / "face-orl"), read_people(data / "face-lfw")
    tuned_on = frozenset(name for name in (*orl, *lfw) if int(name[-3:]) % 2)
    odd, even = ({name: orl[name] for name in orl if (name in tuned_on) == tuning} for tuning in (True, False))
    folds = [(_trained(odd), even), (_trained(even), odd)]
    for index, kind in enumerate((HogLbpMatcher, GaborMatcher)):
        trials = [trial for matchers, unseen in folds for trial in trials_of(matchers[index], unseen)]
        targets = (0.06, 0.03) if kind is HogLbpMatcher else (None, None)
        yield Result(f"{kind.name}, face-orl", trials, tuned_on, *targets, calibrates=kind.name)
        yield Result(f"{kind.name}, face-lfw", trials_of(kind.shipped(), lfw), tuned_on, calibrates=kind.name)
    if sface := sface_matcher():
        yield Result(f"{sface.name}, face-lfw", trials_of(sface, lfw), tuned_on, 0.005, 0.002, calibrates=sface.name)
        yield Result(f"{sface.name}, face-orl", trials_of(sface, orl), tuned_on, calibrates=sface.name)


def rebuild_background(data: Path) -> None:
    orl = read_people(data / "face-orl")
    faces = [align(grey, landmarks).pixels for grey, landmarks in with_landmarks(orl)]
    occlusion.SHIPPED_CLASSIFIER.write_bytes(pack_arrays(occlusion.train_classifier(faces)))
    for matcher in _trained(orl):
        matcher.shipped_background.write_bytes(pack_arrays(matcher.background))


def sface_matcher() -> SFaceMatcher | None:
    if not TEST_MODELS.is_dir():
        print(f"{SFaceMatcher.name} is left out: run scripts/fetch_test_models.py first.", file=sys.stderr)
        return None
    return SFaceMatcher(fetch_background(SFaceMatcher.name, TEST_MODELS))


def read_people(folder: Path) -> People:
    return {
        f"{folder.name}/{person.name}": [TRAIT.read_file(path) for path in sorted(person.iterdir())]
        for person in sorted(folder.glob("s[0-9]*"))
    }


def trials_of(matcher: Matcher[Image], people: People) -> list[Trial]:
    first = TRAIT.enrolment_samples
    probes = [Probe(name, picture) for name, pictures in people.items() for picture in pictures[first:]]
    return run_trials(matcher, {name: pictures[:first] for name, pictures in people.items()}, probes)


def _trained(people: People) -> list[ClassicMatcher]:
    """Both no-download matchers, landmark finder included, from these people of face-orl alone."""
    finder = {"landmark_stages": train_stages(with_landmarks(people))}
    return [kind(finder).refitted(people) for kind in (HogLbpMatcher, GaborMatcher)]


def with_landmarks(people: People) -> list[tuple[np.ndarray, Floats]]:
    with ORL_LANDMARKS.open() as file:
        _, *rows = csv.reader(file)
    return [
        (people[name][int(picture) - 1].pixels, np.array(landmarks, dtype=float).reshape(5, 2))
        for person, picture, *landmarks in rows
        if (name := f"face-orl/{person}") in people
    ]

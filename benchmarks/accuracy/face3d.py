"""3D face: Kinect v2 crops, one frontal capture against free poses and expressions."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.result import Result
from biostation.calibration.trials import Probe, run_trials
from biostation.edge.modalities.face3d import TRAIT

TUNED_ON = frozenset(f"s{number:03}" for number in range(1, 47, 2))


def results(data: Path) -> Iterator[Result]:
    enrolments, probes = {}, []
    for person in sorted((data / "face-depth").glob("s[0-9]*")):
        first, *rest = map(TRAIT.read_file, sorted(person.glob("*.png")))
        enrolments[person.name] = [first]
        probes += [Probe(person.name, capture) for capture in rest]
    matcher = TRAIT.matchers[0].shipped()
    trials = run_trials(matcher, enrolments, probes)
    yield Result(f"{matcher.name}, face-depth, 01 / the rest", trials, TUNED_ON, 0.2, 0.1, matcher.name)

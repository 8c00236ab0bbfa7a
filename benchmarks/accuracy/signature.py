"""SVC2004: enrol g01-05, then probe with g06-20, that writer's forgeries, and every other writer's g11."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.result import Result
from biostation.calibration.trials import Probe, Trial, run_trials
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.modalities.signature import TRAIT
from biostation.edge.modalities.signature.embedding import MotionEmbedding, TraceEmbedding
from biostation.edge.modalities.signature.matchers import MotionMatcher, TraceMatcher
from biostation.simulators.people.pen_motion import pen_motion

Writers = Mapping[str, Mapping[str, Any]]  # each writer's samples by file name

ENROLLED = [f"g{number:02}" for number in range(1, 6)]


def results(data: Path) -> Iterator[Result]:
    writers = {
        folder.name: {file.stem: TRAIT.read_file(file) for file in sorted(folder.glob("*.csv"))}
        for folder in sorted((data / "signature-svc2004").glob("s[0-9]*"))
    }
    tuned_on = frozenset(name for name in writers if int(name[1:]) % 2)

    matcher = TraceMatcher.shipped()
    skilled = _skilled_trials(matcher, writers)
    yield Result("signature, skilled forgeries", skilled, tuned_on, 0.08, 0.04, calibrates=matcher.name)

    enrolments = {name: _enrolment(files) for name, files in writers.items()}
    crossed = run_trials(matcher, enrolments, [Probe(name, files["g11"]) for name, files in writers.items()])
    others = [trial for trial in skilled if trial.genuine] + [trial for trial in crossed if not trial.genuine]
    yield Result("signature, other writers", others, tuned_on, 0.005, 0.001)

    bare = {
        name: {stem: replace(trace, pressure=None) for stem, trace in files.items()} for name, files in writers.items()
    }
    yield Result("signature without pressure, skilled forgeries", _skilled_trials(matcher, bare), tuned_on)

    seeds = count()
    derived = {
        name: {stem: pen_motion(trace, next(seeds)) for stem, trace in files.items()} for name, files in writers.items()
    }
    trials = _skilled_trials(MotionMatcher.shipped(), derived)
    yield Result("signature, motion pen (derived), skilled forgeries", trials, tuned_on, calibrates=MotionMatcher.name)

    for title, kind, samples in (("", TraceEmbedding, writers), (", motion pen (derived)", MotionEmbedding, derived)):
        odd, even = ({n: files for n, files in samples.items() if (n in tuned_on) == half} for half in (True, False))
        trials = _skilled_trials(_trained(kind, odd), even) + _skilled_trials(_trained(kind, even), odd)
        yield Result(f"signature embedding{title}, skilled forgeries", trials, tuned_on)


def _trained(kind: type[Matcher[Any]], writers: Writers) -> Matcher[Any]:
    genuine, forged = (
        {name: [files[stem] for stem in files if stem.startswith(letter)] for name, files in writers.items()}
        for letter in "gf"
    )
    return kind.train_against(genuine, forged)


def _enrolment(files: Mapping[str, Any]) -> Sequence[Any]:
    return [files[stem] for stem in ENROLLED]


def _skilled_trials(matcher: Matcher[Any], writers: Writers) -> list[Trial]:
    trials = []
    for name, files in writers.items():
        probes = [Probe(name, files[stem], forged=stem.startswith("f")) for stem in files if stem not in ENROLLED]
        trials += run_trials(matcher, {name: _enrolment(files)}, probes)
    return trials

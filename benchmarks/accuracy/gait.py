"""Gait: a phone at the waist across two sessions, and a unit on the lower back as a check on another sensor."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.result import Result
from biostation.calibration.trials import Probe, Trial, run_trials
from biostation.core.samples import Motion
from biostation.edge.modalities.gait import TRAIT
from biostation.edge.modalities.matcher import Matcher

TUNED_ON = frozenset(f"{name}/s{number:03}" for name in ("gait-hapt", "gait-ipol") for number in range(1, 21, 2))


def results(data: Path) -> Iterator[Result]:
    for kind in TRAIT.matchers:
        matcher = kind.shipped()
        first_step, goal = (0.09, 0.045) if kind is TRAIT.matchers[0] else (None, None)
        trials = _trials(matcher, data / "gait-hapt", lambda walks: [w for w in walks if "session1" in w.name])
        yield Result(f"{kind.name}, gait-hapt, session 1 / session 2", trials, TUNED_ON, first_step, goal, kind.name)
        trials = _trials(matcher, data / "gait-ipol", lambda walks: walks[:3])
        yield Result(f"{kind.name}, gait-ipol, first 3 / the rest", trials, TUNED_ON, calibrates=kind.name)


def _trials(
    matcher: Matcher[Motion], folder: Path, to_enrol: Callable[[Sequence[Path]], Sequence[Path]]
) -> list[Trial]:
    enrolments, probes = {}, []
    for person in sorted(folder.glob("s[0-9]*")):
        walks = sorted(person.glob("session*.csv"))
        name, enrolled = f"{folder.name}/{person.name}", to_enrol(walks)
        enrolments[name] = [TRAIT.read_file(walk) for walk in enrolled]
        probes += [Probe(name, TRAIT.read_file(walk)) for walk in walks if walk not in enrolled]
    return run_trials(matcher, enrolments, probes)

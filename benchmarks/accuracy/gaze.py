"""Gaze: identity from saccades, saccade labels against two coders, and who passes the dot challenge."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.result import Result
from biostation.calibration.evaluation.bootstrap import DRAWS
from biostation.calibration.trials import Probe, run_trials
from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import GazeTrace
from biostation.edge.modalities.gaze import TRAIT
from biostation.edge.modalities.gaze.challenge import DotChallenge, check_following
from biostation.edge.modalities.gaze.events import Label, detect_events
from biostation.simulators.people.gaze import gaze

TUNED_ON = frozenset(f"s{number:03}" for number in range(1, 32, 2))  # in both sets
CODED_SACCADE = 2
CODERS = ("RA", "MN")
CHALLENGES = 1000
TRIES_A_RECORDING = 50


def results(data: Path) -> Iterator[Result]:
    matcher = TRAIT.matchers[0].shipped()
    people = _viewers(data)
    enrolments = {person: traces[:3] for person, traces in people.items()}
    probes = [Probe(person, trace) for person, traces in people.items() for trace in traces[3:]]
    trials = run_trials(matcher, enrolments, probes)
    yield Result(f"{matcher.name}, gaze-identity, first 3 / the rest", trials, TUNED_ON, 0.3, 0.2, matcher.name)


def other_figures(data: Path) -> Iterator[str]:
    for rate_hz in (None, 150, 60):
        for coder, tables in zip(CODERS, saccade_tables(data, rate_hz), strict=True):
            drawn = np.random.default_rng(0).choice(tables, (DRAWS, len(tables)))
            low, high = np.percentile([kappa(draw) for draw in drawn], [2.5, 97.5])
            yield (
                f"Saccade labels, gaze-events img, {f'{rate_hz} Hz' if rate_hz else 'native rate'}, coder {coder}: "
                f"kappa {kappa(tables):.3f} ({low:.2f}-{high:.2f}), {len(tables)} people, {tables.sum():,} samples"
            )
    yield from _challenge_figures([trace for traces in _viewers(data).values() for trace in traces])


def saccade_tables(data: Path, rate_hz: int | None) -> np.ndarray:
    """(coders, held-out people, 2, 2): counts of samples, by our label and the coder's. Lost samples count too."""
    tables = []
    for person in sorted((data / "gaze-events").glob("s[0-9]*")):
        if person.name not in TUNED_ON and (paths := sorted(person.glob("img-*.csv"))):
            ours, *coders = np.hstack([_saccade_labels(path, rate_hz) for path in paths])
            tables.append([np.bincount(2 * ours + coded, minlength=4).reshape(2, 2) for coded in coders])
    return np.swapaxes(tables, 0, 1)


def kappa(tables: np.ndarray) -> float:
    """Cohen's, of several people's tables together."""
    shares = tables.sum(axis=0) / tables.sum()
    by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((shares.trace() - by_chance) / (1 - by_chance))


def _saccade_labels(path: Path, rate_hz: int | None) -> np.ndarray:
    """Ours and each coder's. A lower rate keeps the reading that follows each of its ticks."""
    rows = np.genfromtxt(path, delimiter=",", names=True)
    if rate_hz:
        rows = rows[np.unique(np.searchsorted(rows["t_s"], np.arange(0, rows["t_s"][-1], 1 / rate_hz)))]
    position_px = np.column_stack([rows["x_px"], rows["y_px"]])
    seen = position_px.any(axis=1)
    ours = np.zeros(len(rows), dtype=bool)
    ours[seen] = detect_events(GazeTrace(rows["t_s"][seen], position_px[seen])).labels == Label.SACCADE
    return np.array([ours, rows["label_a"] == CODED_SACCADE, rows["label_b"] == CODED_SACCADE])


def _challenge_figures(recordings: list[GazeTrace]) -> Iterator[str]:
    random = np.random.default_rng(0)
    challenges = [DotChallenge.random(seed) for seed in range(CHALLENGES)]
    answers = [_answer(challenge, number, random.uniform(-0.5, 1.5)) for number, challenge in enumerate(challenges)]
    yield _verdicts("synthetic followers", map(DotChallenge.attach, challenges, answers))
    yield _verdicts(
        f"{len(answers)} synthetic answers, each to 20 other challenges",
        (challenges[number - back].attach(answer) for number, answer in enumerate(answers) for back in range(1, 21)),
    )
    yield _verdicts(
        f"{len(recordings)} real free viewings, each to {TRIES_A_RECORDING} challenges",
        (
            challenges[number].attach(trace)
            for trace in recordings
            for number in random.choice(CHALLENGES, TRIES_A_RECORDING, replace=False)
        ),
    )


def _answer(challenge: DotChallenge, person: int, delay_s: float) -> GazeTrace:
    return gaze(person, 0, lambda time_s: challenge.position_at(time_s - delay_s))


def _verdicts(who: str, traces: Iterable[GazeTrace]) -> str:
    verdicts = Counter()
    for trace in traces:
        try:
            check_following(trace)
            verdicts[None] += 1
        except (SpoofSuspected, TryAgain) as refusal:
            verdicts[type(refusal)] += 1
    return (
        f"Dot challenge, {who}: {verdicts[None]:,} passed, {verdicts[SpoofSuspected]:,} suspected, "
        f"{verdicts[TryAgain]:,} with too little data"
    )


def _viewers(data: Path) -> dict[str, list[GazeTrace]]:
    return {
        person.name: [TRAIT.read_file(path) for path in sorted(person.glob("trial*.csv"))]
        for person in sorted((data / "gaze-identity").glob("s[0-9]*"))
    }

"""Intervals from drawing people again. A person's trials are not independent, so they come and go together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags
from biostation.edge.fusion.curve import Curve

DRAWS = 300
IMPOSTOR_THRESHOLDS = 1000  # beside the genuine scores; they only place the equal error between two of those
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Intervals:
    equal_error_rate: tuple[float, float]
    fnmr: tuple[float, float]


def intervals(trials: ScoreSet, columns: Sequence[Floats], fmr: float) -> list[Intervals]:
    """For each column of scores, those of the EER and of the FNMR at this FMR. All columns meet the same draws."""
    ladders = [_Ladder(scores, trials.genuine) for scores in columns]
    figures = []
    for weights in _weights(trials):
        totals = weights[trials.genuine].sum(), weights[~trials.genuine].sum()
        curves = (ladder.curve(weights, *totals) for ladder in ladders)
        figures.append([((c.fmr + c.fnmr)[c.equal_error_place] / 2, c.fnmr_at(fmr)) for c in curves])
    ends = np.quantile(figures, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
    return [Intervals(tuple(rate), tuple(fnmr)) for rate, fnmr in np.moveaxis(ends, 0, -1).tolist()]


def fmr_upper_bound(trials: ScoreSet, accepted: Flags) -> float:
    """One-sided: the higher of the bootstrap's and of the exact bound for the distinct trials, which is never 0."""
    from scipy.special import betaincinv

    impostor = ~trials.genuine
    drawn = [weights[impostor & accepted].sum() / weights[impostor].sum() for weights in _weights(trials)]
    distinct = trials.distinct_impostors()
    errors = accepted[impostor].mean() * distinct
    exact = betaincinv(errors + 1, distinct - errors, CONFIDENCE) if errors < distinct else 1
    return float(max(np.quantile(drawn, CONFIDENCE), exact))


def _weights(trials: ScoreSet) -> Iterator[Floats]:
    """How often each trial is in each draw: once for every copy of its client with every copy of its person."""
    people, places = np.unique([trials.clients, trials.persons], return_inverse=True)
    client, person = places.reshape(2, -1)
    person = np.where(client == person, len(people), person)
    random, made = np.random.default_rng(0), 0
    while made < DRAWS:
        copies = np.append(np.bincount(random.integers(len(people), size=len(people)), minlength=len(people)), 1.0)
        weights = copies[client] * copies[person]
        if weights[trials.genuine].any() and weights[~trials.genuine].any():
            made += 1
            yield weights


class _Ladder:
    """Each score's rung among the thresholds that matter, found once, so that a draw needs no sort."""

    def __init__(self, scores: Floats, genuine: Flags) -> None:
        scores = np.where(np.isnan(scores), -np.inf, scores)
        contenders = np.sort(scores[~genuine & (scores >= scores[genuine].min())])[::-1]
        if len(contenders) > IMPOSTOR_THRESHOLDS:
            contenders = contenders[np.geomspace(1, len(contenders), IMPOSTOR_THRESHOLDS).astype(int) - 1]
        thresholds = np.unique(np.concatenate([scores[genuine], contenders, [np.inf]]))
        self._thresholds = thresholds[thresholds > -np.inf]
        rungs = np.searchsorted(self._thresholds, scores, side="right") - 1
        self._rows = np.flatnonzero(rungs >= 0)
        self._cells = rungs[self._rows] * 2 + genuine[self._rows]

    def curve(self, weights: Floats, genuine_total: float, impostor_total: float) -> Curve:
        on_rung = np.bincount(self._cells, weights[self._rows], 2 * len(self._thresholds)).reshape(-1, 2)
        impostors, clients = on_rung[::-1].cumsum(axis=0)[::-1].T
        return Curve(self._thresholds, impostors / impostor_total, 1 - clients / genuine_total)

"""The figures of one matcher or method."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from biostation.calibration.evaluation.bootstrap import intervals
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags
from biostation.edge.fusion.calibrating import RULE_OF_THREE
from biostation.edge.fusion.curve import Curve, cllr, decidability
from biostation.edge.fusion.error_rates import equal_error
from biostation.edge.fusion.search_rates import Searches

USUAL_FMRS = (0.1, 0.01, 1e-3, 1e-4, 0.0)
MOST_RANKS = 20
OPEN_SET_FPIR = 0.01


@dataclass(frozen=True)
class Errors:
    """Counts at one threshold, or of one way to decide."""

    false_non_matches: int
    genuine_trials: int
    false_matches: int
    impostor_trials: int

    @classmethod
    def of(cls, accepted: Flags, genuine: Flags) -> "Errors":
        return cls(*(int(rows.sum()) for rows in (genuine & ~accepted, genuine, ~genuine & accepted, ~genuine)))

    @property
    def fnmr(self) -> float:
        return self.false_non_matches / self.genuine_trials

    @property
    def fmr(self) -> float:
        return self.false_matches / self.impostor_trials


@dataclass(frozen=True)
class Rates:
    equal_error_rate: float
    equal_error_interval: tuple[float, float]
    equal_error_threshold: float | None
    fnmr: float  # at the target FMR, as are the next three
    fnmr_interval: tuple[float, float]
    threshold: float | None
    errors: Errors
    fnmr_at_fmr: dict[str, float]
    area_under_roc: float
    decidability: float | None
    cllr: float
    least_cllr: float


@dataclass(frozen=True)
class SearchRates:
    probes: int
    cmc: list[float]  # from rank 1
    open_set_fnir: float | None  # at `OPEN_SET_FPIR`; ranks alone cannot tell that a person is absent


@dataclass(frozen=True)
class MatcherFigures:
    """Of all of one matcher's trials."""

    name: str
    people: int | None
    failure_to_acquire: float
    lowest_fmr: float
    rates: Rates  # with the failures left out
    equal_error_rate_with_failures: float  # with each failure as a refusal
    at_threshold: Errors | None
    searches: SearchRates | None


def matcher_figures(trials: ScoreSet, fmr: float, threshold: float | None) -> MatcherFigures:
    """Of a set with one column."""
    scores, acquired = trials.attempts.scores[:, 0], trials.attempts.present[:, 0]
    usable, (name,) = trials[acquired], trials.names
    return MatcherFigures(
        name=name,
        people=trials.people,
        failure_to_acquire=float(1 - acquired.mean()),
        lowest_fmr=lowest_fmr(usable),
        rates=rates_of(usable, {name: scores[acquired]}, fmr)[name],
        equal_error_rate_with_failures=equal_error(scores[trials.genuine], scores[~trials.genuine]).rate,
        at_threshold=None if threshold is None else Errors.of(scores[acquired] >= threshold, usable.genuine),
        searches=search_rates(trials, scores),
    )


def lowest_fmr(trials: ScoreSet) -> float:
    return min(RULE_OF_THREE / trials.distinct_impostors(), 1.0)


def rates_of(trials: ScoreSet, columns: Mapping[str, Floats], fmr: float) -> dict[str, Rates]:
    """NaN is a refusal."""
    rates = {}
    for (name, scores), interval in zip(columns.items(), intervals(trials, [*columns.values()], fmr), strict=True):
        genuine, impostor = scores[trials.genuine], scores[~trials.genuine]
        curve, error = Curve.of(genuine, impostor), equal_error(genuine, impostor)
        threshold = float(curve.thresholds[curve.place_at(fmr)])
        rates[name] = Rates(
            equal_error_rate=error.rate,
            equal_error_interval=interval.equal_error_rate,
            equal_error_threshold=_if_finite(error.threshold),
            fnmr=curve.fnmr_at(fmr),
            fnmr_interval=interval.fnmr,
            threshold=_if_finite(threshold),
            errors=Errors.of(scores >= threshold, trials.genuine),
            fnmr_at_fmr={f"{usual:g}": curve.fnmr_at(usual) for usual in USUAL_FMRS},
            area_under_roc=curve.area,
            decidability=_if_finite(decidability(genuine, impostor)),
            cllr=cllr(genuine, impostor),
            least_cllr=curve.least_cllr,
        )
    return rates


def search_rates(trials: ScoreSet, scores: Floats, ranks_only: bool = False) -> SearchRates | None:
    """None unless some probe met both its own person and another."""
    if trials.attempts.probes is None:
        return None
    searches = Searches.of(scores, trials.genuine, trials.attempts.probes)
    if not len(searches.ranks):
        return None
    ranks = min(MOST_RANKS, int(np.unique(trials.attempts.probes, return_counts=True)[1].max()))
    fnir = None if ranks_only else searches.open_set.fnmr_at(OPEN_SET_FPIR)
    return SearchRates(len(searches.ranks), searches.cmc(ranks).tolist(), fnir)


def _if_finite(value: float) -> float | None:
    return value if math.isfinite(value) else None

"""Brings the matchers' scores to one scale. A missing score stays NaN."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags
from biostation.edge.fusion.error_rates import EqualError, equal_error
from biostation.edge.fusion.fitted import Fitted

NORMALISATIONS = ("min-max", "z-score", "median-mad", "tanh")
TANH_SLOPE = 0.01
LEAST_DISTANCE = 1e-12
FARTHEST = 1e6  # spreads from the centre; no square of it overflows


@dataclass(eq=False)
class Scale(Fitted):
    """One of `NORMALISATIONS`, or "standard": 0 at the equal-error threshold, where a score says nothing either way."""

    kind: str = "standard"

    def fit(self, scores: Floats, genuine: Flags) -> Self:
        match self.kind:
            case "min-max":
                centre, spread = np.nanmin(scores, axis=0), np.nanmax(scores, axis=0) - np.nanmin(scores, axis=0)
            case "z-score":
                centre, spread = np.nanmean(scores[~genuine], axis=0), np.nanstd(scores[~genuine], axis=0)
            case "median-mad":
                centre = np.nanmedian(scores, axis=0)
                spread = np.nanmedian(np.abs(scores - centre), axis=0)
            case "tanh":
                centre, spread = np.nanmean(scores[genuine], axis=0), np.nanstd(scores, axis=0)
            case "standard":
                thresholds = [error.threshold for error in equal_errors(scores, genuine)]
                centre = np.minimum(thresholds, np.nanmax(scores, axis=0))
                spread = np.sqrt((np.nanvar(scores[genuine], axis=0) + np.nanvar(scores[~genuine], axis=0)) / 2)
            case _:
                raise ValueError(f"no normalisation is called {self.kind!r}")
        overall = np.nanstd(scores, axis=0)  # most of a yes/no unit's scores are equal, and have no spread
        self.centre_, self.spread_ = (
            centre,
            np.where(spread > overall / FARTHEST, spread, np.where(overall > 0, overall, 1)),
        )
        return self

    def transform(self, scores: Floats) -> Floats:
        scaled: Floats = np.clip((scores - self.centre_) / self.spread_, -FARTHEST, FARTHEST)
        return (np.tanh(TANH_SLOPE * scaled) + 1) / 2 if self.kind == "tanh" else scaled


def equal_errors(scores: Floats, genuine: Flags) -> list[EqualError]:
    """Of each column, where it is present."""
    return [equal_error(x[genuine & ~np.isnan(x)], x[~genuine & ~np.isnan(x)]) for x in scores.T]


def similarity_of(distances: ArrayLike) -> Floats:
    return np.asarray(1 / np.maximum(distances, LEAST_DISTANCE))


def weighted_mean(values: Floats, weights: ArrayLike) -> Floats:
    """Of each row's present values; 0 where they have no weight."""
    weight = np.where(np.isnan(values), 0, weights)
    return np.asarray((np.nan_to_num(values) * weight).sum(axis=1) / np.maximum(weight.sum(axis=1), 1e-300))

"""The region of doubt: the scores that genuine clients and impostors both give."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from biostation.core.samples import Floats
from biostation.core.validation import Strict
from biostation.edge.fusion.error_rates import equal_error

EDGE_MASS = 0.9
OUTLIER_SHARE = 0.005  # of a class, that may lie beyond its edge
NARROWEST_SIDE = 0.05  # of the distance between the classes, so that the mass never flips on a rounding error


class RegionOfDoubt(Strict):
    low: float
    centre: float
    high: float

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if not self.low < self.centre < self.high:
            raise ValueError("low, centre and high must rise")
        return self

    @classmethod
    def fit(cls, genuine: Floats, impostor: Floats) -> Self:
        """From the lowest genuine to the highest impostor score; between classes that do not overlap, the gap."""
        low, high = np.quantile(genuine, OUTLIER_SHARE), np.quantile(impostor, 1 - OUTLIER_SHARE)
        if low < high:
            centre = float(np.clip(equal_error(genuine, impostor).threshold, low, high))
        else:
            low, centre, high = high, float(low + high) / 2, low
        narrowest = NARROWEST_SIDE * float(genuine.mean() - impostor.mean())
        return cls(low=min(float(low), centre - narrowest), centre=centre, high=max(float(high), centre + narrowest))

    def log_odds(self, scores: ArrayLike) -> Floats:
        """Zero at the centre, with the slope on each side that gives `EDGE_MASS` at that side's edge."""
        offset = np.asarray(scores, dtype=np.float64) - self.centre
        width = np.where(offset < 0, self.centre - self.low, self.high - self.centre)
        return 2 * math.atanh(EDGE_MASS) * offset / width

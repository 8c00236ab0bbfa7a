"""What a matcher's scores are worth: summary statistics of genuine and impostor trials."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from biostation.core.samples import Floats
from biostation.core.validation import Strict
from biostation.edge.fusion.doubt import RegionOfDoubt

Rate = Annotated[float, Field(gt=0, lt=1)]


class Calibration(Strict):
    format: Literal[1] = 1
    model_id: str
    device_model: str
    data: str  # what it was measured on
    people: int
    genuine_trials: int
    impostor_trials: int
    equal_error_rate: float
    lowest_fnmr: Rate  # that these trials can show
    slope: Annotated[float, Field(gt=0)]  # of the line from score to log-likelihood ratio
    intercept: float
    doubt: RegionOfDoubt
    tail_shares: Annotated[tuple[Rate, ...], Field(min_length=1)]  # rising; the first is the lowest FMR supported
    tail_scores: tuple[float, ...]  # the score that each of those shares of impostors exceeds

    @model_validator(mode="after")
    def _tail_is_ordered(self) -> Self:
        paired = len(self.tail_shares) == len(self.tail_scores)
        if not paired or (np.diff(self.tail_shares) <= 0).any() or (np.diff(self.tail_scores) > 0).any():
            raise ValueError("tail_shares must rise and tail_scores must fall, in pairs")
        return self

    @classmethod
    def from_error_rates(cls, model_id: str, device_model: str, fmr: float, fnmr: float) -> Self:
        """For a unit that scores 1 for yes and 0 for no."""
        for_no, for_yes = math.log(fnmr / (1 - fmr)), math.log((1 - fnmr) / fmr)
        return cls(
            model_id=model_id,
            device_model=device_model,
            data="error rates that the site configured",
            people=0,
            genuine_trials=0,
            impostor_trials=0,
            equal_error_rate=(fmr + fnmr) / 2,
            lowest_fnmr=fnmr,
            slope=for_yes - for_no,
            intercept=for_no,
            doubt=RegionOfDoubt(low=0.499, centre=0.5, high=0.501),  # no doubt, so the caps alone set the mass
            tail_shares=(fmr,),
            tail_scores=(0.0,),
        )

    @property
    def lowest_fmr(self) -> float:
        return self.tail_shares[0]

    def log_likelihood_ratio(self, scores: ArrayLike) -> Floats:
        return self._capped(self.slope * np.asarray(scores, dtype=np.float64) + self.intercept)

    def belief_log_odds(self, scores: ArrayLike) -> Floats:
        return self._capped(self.doubt.log_odds(scores))

    def impostor_score(self, shares: Floats) -> Floats:
        """The score of the impostor whom only this share of impostors beat, rounded up; unbounded past the data."""
        return np.array([np.inf, *self.tail_scores])[np.searchsorted(self.tail_shares, shares)]

    def impostor_score_within(self, shares: Floats, heights: Floats) -> Floats:
        """The same, at a height from 0 to 1 between the tail's two nearest points, or a point and the cap."""
        points = self.log_likelihood_ratio([np.inf, *self.tail_scores, -np.inf])
        above = np.searchsorted(self.tail_shares, shares)
        high, low = points[above], points[above + 1]
        return np.asarray((low + heights * (high - low) - self.intercept) / self.slope)

    def _capped(self, log_odds: Floats) -> Floats:
        """Trials that cannot show an error rate below r cannot show odds beyond 1 / r."""
        against, in_favour = self.lowest_fnmr / (1 - self.lowest_fmr), (1 - self.lowest_fnmr) / self.lowest_fmr
        return np.clip(log_odds, math.log(against), math.log(in_favour))

"""Fixed rules over normalised scores, and votes over each matcher's own decision."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Attempts, Flags
from biostation.edge.fusion.method import Method
from biostation.edge.fusion.methods.scales import Scale, equal_errors, weighted_mean

REDUCTIONS: dict[str, Callable[..., Floats]] = {"sum": np.nanmean, "min": np.nanmin, "max": np.nanmax}
COMBINATIONS = (*REDUCTIONS, "product")
VOTES = ("and", "or", "majority")
LEAST_FACTOR = 1e-6  # so that one matcher's lowest score does not erase all others


@dataclass(eq=False)
class Combination(Method):
    """The sum and the product are means, so that attempts with fewer traits stay on the same scale."""

    rule: str = "sum"
    normalisation: str = "z-score"

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale(self.normalisation).fit(attempts.scores, genuine)

    def _score(self, attempts: Attempts) -> Floats:
        scaled = self.scale_.transform(attempts.scores)
        if self.rule != "product":
            return np.asarray(REDUCTIONS[self.rule](scaled, axis=1))
        if self.normalisation in ("min-max", "tanh"):
            logs = np.log(np.maximum(scaled, LEAST_FACTOR))
        else:  # two negative scores would multiply to a good one, so each passes through the logistic function
            logs = np.minimum(scaled, 0) - np.log1p(np.exp(-np.abs(scaled)))
        return np.asarray(np.exp(np.nanmean(logs, axis=1)))


@dataclass(eq=False)
class QualitySum(Method):
    """Each score counts in step with its quality. On the standard scale, a worthless sample then says nothing."""

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale().fit(attempts.scores, genuine)

    def _score(self, attempts: Attempts) -> Floats:
        return weighted_mean(self.scale_.transform(attempts.scores) * attempts.qualities, 1)


@dataclass(eq=False)
class Vote(Method):
    """1 to accept and 0 to refuse. Each matcher that is present votes at its equal-error threshold; a tie refuses."""

    rule: str = "majority"

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.thresholds_ = np.array([error.threshold for error in equal_errors(attempts.scores, genuine)])

    def _score(self, attempts: Attempts) -> Floats:
        ayes, voters = (attempts.scores >= self.thresholds_).sum(axis=1), attempts.present.sum(axis=1)
        return np.asarray(ayes >= {"and": voters, "or": 1, "majority": voters // 2 + 1}[self.rule], dtype=np.float64)

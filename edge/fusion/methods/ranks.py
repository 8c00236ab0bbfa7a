"""Rank-level fusion, for searches: only the order of each probe's candidates counts."""

from dataclasses import dataclass

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Attempts, Flags, Labels, rows_by_label
from biostation.edge.fusion.learners import Logistic
from biostation.edge.fusion.method import Method
from biostation.edge.fusion.methods.scales import weighted_mean

RANK_EDGES = np.array([2, 3, 4, 6, 9, 14, 22, 35, 60, 100, 200, 500])  # the deeper ranks share their likelihoods
TIE_BREAK = 1e-9


class HighestRank(Method):
    """A candidate's best rank. Here and below, the mean rank breaks ties."""

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        """There is nothing to learn."""

    def _score(self, attempts: Attempts) -> Floats:
        ranks = ranks_of(attempts)
        return np.asarray(self._merit(ranks) - TIE_BREAK * np.nanmean(ranks, axis=1))

    def _merit(self, ranks: Floats) -> Floats:
        return np.asarray(-np.nanmin(ranks, axis=1))


@dataclass(eq=False)
class Borda(HighestRank):
    """The mean rank, negated. Weights come from logistic regression on the ranks."""

    weighted: bool = False

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.weights_ = np.ones(len(attempts.sources))
        if self.weighted:
            ranks = ranks_of(attempts)
            votes = (np.nanmean(ranks) - ranks) / (np.nanstd(ranks) or 1)
            self.weights_ = np.maximum(Logistic().fit(votes, genuine).plane_[:-1], TIE_BREAK)

    def _merit(self, ranks: Floats) -> Floats:
        return -weighted_mean(ranks, self.weights_)


class BayesFuse(HighestRank):
    """The sum of each rank's log-likelihood ratio."""

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        def shares(bins: Labels) -> Floats:
            counts = np.bincount(bins, minlength=len(RANK_EDGES) + 1) + 0.5  # so that no rank is impossible
            return np.asarray(counts / counts.sum())

        columns = zip(np.digitize(ranks_of(attempts), RANK_EDGES).T, attempts.present.T, strict=True)
        self.ratios_ = np.log([shares(bins[has & genuine]) / shares(bins[has & ~genuine]) for bins, has in columns])

    def _merit(self, ranks: Floats) -> Floats:
        ratios = self.ratios_[np.arange(ranks.shape[1]), np.digitize(ranks, RANK_EDGES)]
        return np.asarray(np.where(np.isnan(ranks), 0, ratios).sum(axis=1))


def ranks_of(attempts: Attempts) -> Floats:
    """1 is the best of a probe's candidates. Equal scores share the last of their ranks, and a missing one has none."""
    if attempts.probes is None:
        raise InputError("Ranks need to know which attempts are of one probe", "Give the attempts their `probes`.")
    ranks = np.empty_like(attempts.scores)
    for rows in rows_by_label(attempts.probes).values():
        for column, distances in enumerate(-attempts.scores[rows].T):
            ranks[rows, column] = np.searchsorted(np.sort(distances), distances, side="right")
    return np.where(attempts.present, ranks, np.nan)

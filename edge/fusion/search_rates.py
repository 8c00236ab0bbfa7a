"""Identification rates: the cumulative match characteristic (CMC), and open-set errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats
from biostation.edge.fusion.curve import Curve


@dataclass(frozen=True, eq=False)
class Searches:
    """Each probe is searched twice: in its whole gallery if its person is there, and in the gallery without them."""

    ranks: Floats  # of the right candidate; a tie counts against it, and an unusable probe is never found
    mate_scores: Floats
    best_stranger_scores: Floats  # one for each probe

    @classmethod
    def of(cls, scores: ArrayLike, genuine: ArrayLike, probes: ArrayLike) -> Self:
        scores, genuine = np.where(np.isnan(scores), -np.inf, scores), np.asarray(genuine, dtype=bool)
        names, probe = np.unique(probes, return_inverse=True)
        mate, stranger = np.full((2, len(names)), -np.inf)
        np.maximum.at(mate, probe[genuine], scores[genuine])
        np.maximum.at(stranger, probe[~genuine], scores[~genuine])
        ahead = np.bincount(probe, ~genuine & (scores >= mate[probe]))
        mated, contested = (np.bincount(probe, side) > 0 for side in (genuine, ~genuine))
        ranks = np.where(mate > -np.inf, ahead + 1, np.inf)
        return cls(ranks[mated & contested], mate[mated & contested], stranger[contested])

    def cmc(self, ranks: int) -> Floats:
        """The share of probes whose person is found by rank 1, 2 and so on."""
        found: Floats = (self.ranks[:, None] <= np.arange(1, ranks + 1)).mean(axis=0)
        return found

    @property
    def open_set(self) -> Curve:
        """Its FMR is the FPIR: strangers who match anyone. Its FNMR is the FNIR: clients not matched at rank 1."""
        return Curve.of(np.where(self.ranks == 1, self.mate_scores, np.nan), self.best_stranger_scores)

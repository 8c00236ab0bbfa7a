"""Methods that compare a probe's concatenated vector with each client's mean, on the traits that both have."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags, Labels
from biostation.edge.fusion.features.method import TINY, FeatureMethod, sums_by_person, unit_rows
from biostation.edge.fusion.features.reducers import Reducer
from biostation.edge.fusion.features.vectors import Vectors
from biostation.edge.fusion.learners import rows_by_pattern
from biostation.edge.fusion.methods.scales import weighted_mean

MOST_FOR_A_RANGE = 200  # visits, whose pairs show how far the distances reach


@dataclass(eq=False)
class TemplateMethod(FeatureMethod):
    def _enrol(self, values: Floats, present: Flags, client: Labels) -> None:
        visits = sums_by_person(present, client)[:, self.trait_of_column_]
        self.templates_ = sums_by_person(values, client) / np.maximum(visits, 1)

    def _score(self, values: Floats, probes: Vectors) -> Floats:
        scores = np.full((len(values), len(self.templates_)), np.nan)
        patterns = product(rows_by_pattern(probes.present), rows_by_pattern(self.enrolled_traits_))
        for (given, rows), (enrolled, clients) in patterns:
            if (shared := np.isin(self.trait_of_column_, np.intersect1d(given, enrolled))).any():
                scores[np.ix_(rows, clients)] = self._compare(values[rows], self.templates_[clients], shared)
        return scores

    @abstractmethod
    def _compare(self, probes: Floats, templates: Floats, shared: Flags) -> Floats:
        """On the shared columns alone. Leaving a trait out must not make two people seem closer."""


@dataclass(eq=False)
class Concatenation(TemplateMethod):
    """The cosine of the whole vectors, or of what a `reducer` leaves of them."""

    reducer: Reducer | None = None

    def _fit(self, values: Floats, person: Labels) -> None:
        if self.reducer:
            self.reducer.fit(values, person, self.trait_of_column_)

    def _compare(self, probes: Floats, templates: Floats, shared: Flags) -> Floats:
        sides = [probes * shared, templates * shared]
        if self.reducer:
            origin = self.reducer.transform(np.zeros((1, len(shared))))  # MDS does not leave the mean at 0
            sides = [self.reducer.transform(side) - origin for side in sides]
        return np.asarray(unit_rows(sides[0]) @ unit_rows(sides[1]).T)


@dataclass(eq=False)
class Hybrid(TemplateMethod):
    """The Euclidean distance and the share of values that differ by more than `threshold` standard deviations.

    Each is brought to the range 0 to 1 by min-max, and turned into a similarity. The score is their mean.
    """

    threshold: float = 1.0

    def score_with(self, probes: Vectors, match_scores: ArrayLike) -> Floats:
        """The sum rule on this score and a score-level result from 0 to 1 of the same shape, such as `sum-min-max`."""
        own, other = self.score(probes), np.asarray(match_scores, dtype=float)
        if other.shape != own.shape:
            raise InputError("The scores do not fit the probes", "Give a row for each probe and a column a client.")
        both = np.column_stack([own.ravel(), other.ravel()])
        return np.where(np.isnan(own) & np.isnan(other), np.nan, weighted_mean(both, 1).reshape(own.shape))

    def _fit(self, values: Floats, person: Labels) -> None:
        self.limits_ = self.threshold * values.std(axis=0)
        some = values[:: -(-len(values) // MOST_FOR_A_RANGE)]
        distances = self._distances(some, some, np.ones(values.shape[1], dtype=bool))[np.triu_indices(len(some), 1)]
        self.nearest_, self.range_ = distances.min(axis=0), np.ptp(distances, axis=0) + TINY

    def _compare(self, probes: Floats, templates: Floats, shared: Flags) -> Floats:
        return np.asarray(1 - ((self._distances(probes, templates, shared) - self.nearest_) / self.range_).mean(axis=2))

    def _distances(self, probes: Floats, templates: Floats, shared: Flags) -> Floats:
        """(probes, templates, 2). Both are means over the shared traits, in which each trait counts alike."""
        traits = self.trait_of_column_[shared]
        count, templates, limits = len(np.unique(traits)), templates[:, shared], self.limits_[shared]
        shares = 1 / (count * np.bincount(traits)[traits])
        distances = np.empty((len(probes), len(templates), 2))
        for row, probe in zip(distances, probes[:, shared], strict=True):
            gaps = np.abs(templates - probe)
            row[:, 0], row[:, 1] = np.sqrt((gaps**2).sum(axis=1) / count), (gaps > limits) @ shares
        return distances

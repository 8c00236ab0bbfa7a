"""The interface of the feature-level methods, and the normalisation that they share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags, Labels
from biostation.edge.fusion.features.vectors import Vectors
from biostation.edge.fusion.fitted import Fitted
from biostation.edge.fusion.methods.scales import Scale

NORMALISATIONS = ("min-max", "z-score", "median-mad")
FEWEST_PEOPLE = 3  # who gave every trait twice
TINY = 1e-12


@dataclass(eq=False)
class FeatureMethod(Fitted, ABC):
    """Fit, then score. It holds what it learnt from everyone's features, so nobody can be erased from it."""

    normalisation: str = "min-max"

    def fit(self, vectors: Vectors, people: ArrayLike) -> Self:
        """Learn from the visits that have every trait, and enrol these people."""
        if self.normalisation not in NORMALISATIONS:
            cause = f"Features have no normalisation called {self.normalisation!r}"
            raise InputError(cause, f"Use one of: {', '.join(NORMALISATIONS)}.")
        complete = np.flatnonzero(vectors.present.all(axis=1))
        _, person, visits = np.unique(_names(people, vectors)[complete], return_inverse=True, return_counts=True)
        if (visits > 1).sum() < FEWEST_PEOPLE:
            cause = f"Only {(visits > 1).sum()} people gave every trait twice"
            raise InputError(cause, f"Fit on at least {FEWEST_PEOPLE} such people.")
        self.widths_, self.trait_of_column_ = dict(vectors.widths), vectors.trait_of_column
        self._fit_scale(vectors.values[complete])
        self._fit(self._normalised(vectors[complete]), person)
        return self.enrol(vectors, people)

    def enrol(self, vectors: Vectors, people: ArrayLike) -> Self:
        """Make these people the clients, in place of the earlier ones."""
        values = self._normalised(vectors)
        clients, client = np.unique(_names(people, vectors), return_inverse=True)
        if len(np.unique(client[vectors.present.any(axis=1)])) < 2:
            raise InputError("Fewer than two people gave any trait", "Enrol all the clients together.")
        self.clients_: Labels = clients
        self.enrolled_traits_: Flags = sums_by_person(vectors.present, client) > 0
        self._enrol(values, vectors.present, client)
        return self

    def score(self, probes: Vectors) -> Floats:
        """(probes, `clients_`). Higher is more alike; it is NaN only where the two have no trait in common."""
        scores = self._score(self._normalised(probes), probes)
        return np.where(probes.present @ self.enrolled_traits_.T, scores, np.nan)

    def verify(self, probes: Vectors, claimed: ArrayLike) -> Floats:
        """Each probe's score with the client whom it claims to be."""
        scores, names = self.score(probes), _names(claimed, probes)
        if not np.isin(names, self.clients_).all():
            raise InputError("A claimed client is not enrolled", "Enrol them together with the others.")
        return np.asarray(scores[np.arange(len(probes)), np.searchsorted(self.clients_, names)])

    def identify(self, probes: Vectors) -> list[str | None]:
        """Each probe's likeliest client, however unlike; None where no client can be compared with it."""
        return [None if np.isnan(row).all() else str(self.clients_[np.nanargmax(row)]) for row in self.score(probes)]

    def _fit(self, values: Floats, person: Labels) -> None:
        """Here and below, values are normalised, and those of a missing trait are 0. People are numbered from 0."""

    @abstractmethod
    def _enrol(self, values: Floats, present: Flags, client: Labels) -> None: ...

    @abstractmethod
    def _score(self, values: Floats, probes: Vectors) -> Floats: ...

    def _fit_scale(self, values: Floats) -> None:
        """Each trait gets the same total variance, or the longest vector would drown the others."""
        self.scale_ = Scale(self.normalisation).fit(values.astype(float), np.zeros(len(values), dtype=bool))
        scaled = self.scale_.transform(values)
        variances = np.bincount(self.trait_of_column_, scaled.var(axis=0))
        if variances.min() < TINY:
            cause = f"The vectors of {list(self.widths_)[variances.argmin()]} are all the same"
            raise InputError(cause, "Leave that trait out.")
        self.mean_, self.gain_ = scaled.mean(axis=0), variances[self.trait_of_column_] ** -0.5

    def _normalised(self, vectors: Vectors) -> Floats:
        if not hasattr(self, "gain_"):
            raise InputError(f"This {type(self).__name__} has not been fitted", "Call fit first.")
        if vectors.widths != self.widths_:
            cause = f"The method was fitted to vectors of the lengths {self.widths_}, not {vectors.widths}"
            raise InputError(cause, "Keep every trait, and fill a missing one with NaN.")
        values = (self.scale_.transform(vectors.values) - self.mean_) * self.gain_
        return np.where(np.isnan(values), 0, values).astype(np.float32)


def sums_by_person(values: Floats | Flags, person: Labels) -> Floats:
    sums = np.zeros((person.max() + 1, values.shape[1]))
    np.add.at(sums, person, values)
    return sums


def unit_rows(values: Floats) -> Floats:
    return np.asarray(values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), TINY))


def _names(people: ArrayLike, vectors: Vectors) -> Labels:
    names = np.asarray(people).astype(str)
    if names.shape != (len(vectors),):
        raise InputError("The names do not fit the vectors", "Name one person for each row.")
    return names

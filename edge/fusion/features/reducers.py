"""Shortens a concatenated vector, by selecting values or by projecting it. Only `fit` needs scikit-learn."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Labels
from biostation.edge.fusion.features.method import TINY, sums_by_person
from biostation.edge.fusion.features.searches import SEARCHES, Subset
from biostation.edge.fusion.fitted import Fitted

SHRINKAGE = 0.3  # of the scatter within people, which a few visits each estimate badly
MOST_CANDIDATES, MOST_FOR_BRANCH_AND_BOUND = 128, 24
MOST_AXES_FOR_LDA = 100
MOST_LANDMARKS = 500
LEAST_AXIS = 1e-6  # of the largest variance; below it an axis holds only rounding


@dataclass(eq=False)
class Reducer(Fitted, ABC):
    size: int = 40  # fewer if the data has no more

    def fit(self, values: Floats, person: Labels, trait_of_column: Labels) -> Self:
        """The values are centred."""
        if self.size < 1:
            raise InputError(f"A vector cannot be shortened to {self.size} values", "Give a size of 1 or more.")
        self._fit(values.astype(float), person, trait_of_column)
        return self

    @abstractmethod
    def transform(self, values: Floats) -> Floats: ...

    @abstractmethod
    def _fit(self, values: Floats, person: Labels, trait_of_column: Labels) -> None: ...


@dataclass(eq=False)
class Selection(Reducer):
    """Searches the `candidates` that are best alone, of each trait in turn, by Fisher's criterion tr(Sw^-1 Sb).

    Unlike an error rate, that criterion never rises when a feature is dropped, as branch and bound needs.
    """

    search: str = "sffs"
    candidates: int = 64

    def transform(self, values: Floats) -> Floats:
        return np.asarray(values[:, self.columns_] @ self.whitening_)

    def _fit(self, values: Floats, person: Labels, trait_of_column: Labels) -> None:
        if self.search not in SEARCHES:
            raise InputError(f"There is no search called {self.search!r}", f"Use one of: {', '.join(SEARCHES)}.")
        most = MOST_FOR_BRANCH_AND_BOUND if self.search == "branch-and-bound" else MOST_CANDIDATES
        if not 1 <= self.candidates <= most:
            raise InputError(f"{self.search} cannot search {self.candidates} candidates", f"Give 1 to {most}.")
        means = (sums_by_person(values, person) / np.bincount(person)[:, None])[person]
        alone = means.var(axis=0) / ((values - means).var(axis=0) + TINY)
        columns = _in_turn(alone, trait_of_column)[: self.candidates]
        means, rest = means[:, columns], (values - means)[:, columns]
        between, within = means.T @ means, rest.T @ rest
        within += np.diag(SHRINKAGE * np.diag(within) + LEAST_AXIS * np.diag(between) + TINY)

        @cache
        def merit(subset: Subset) -> float:
            part = np.ix_(*[sorted(subset)] * 2)
            return float(np.linalg.solve(within[part], between[part]).trace())

        chosen = sorted(SEARCHES[self.search](merit, len(columns), min(self.size, len(columns))))
        self.columns_ = columns[chosen]
        self.whitening_ = np.linalg.inv(np.linalg.cholesky(within[np.ix_(chosen, chosen)])).T


@dataclass(eq=False)
class Projection(Reducer):
    def transform(self, values: Floats) -> Floats:
        return np.asarray(values @ self.axes_)

    def _fit(self, values: Floats, person: Labels, trait_of_column: Labels) -> None:
        self.axes_ = self._axes(values, person)

    @abstractmethod
    def _axes(self, values: Floats, person: Labels) -> Floats:
        """(values, axes)"""


class Pca(Projection):
    def _axes(self, values: Floats, person: Labels) -> Floats:
        return principal_axes(values)[:, : self.size]


class Lda(Projection):
    def _axes(self, values: Floats, person: Labels) -> Floats:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        axes = principal_axes(values)[:, :MOST_AXES_FOR_LDA]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # a person with one visit
            fitted = LinearDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE).fit(values @ axes, person)
        return np.asarray(axes @ fitted.scalings_[:, : min(self.size, person.max())])


class Ica(Projection):
    def _axes(self, values: Floats, person: Labels) -> Floats:
        from sklearn.decomposition import FastICA
        from sklearn.exceptions import ConvergenceWarning

        axes = principal_axes(values)[:, : self.size]
        with warnings.catch_warnings(
            action="ignore", category=ConvergenceWarning
        ):  # Gaussian sources have no best turn
            return np.asarray(axes @ FastICA(random_state=0).fit(values @ axes).components_.T)


class Mds(Reducer):
    """Classical scaling of city-block distances; of Euclidean ones it would be PCA again.

    A new point is placed by its distances to the fitted ones (Gower's formula).
    """

    def transform(self, values: Floats) -> Floats:
        return np.asarray((self._closeness(values) - self.usual_closeness_) @ self.axes_)

    def _fit(self, values: Floats, person: Labels, trait_of_column: Labels) -> None:
        from sklearn.preprocessing import KernelCenterer

        self.landmarks_ = values[:: -(-len(values) // MOST_LANDMARKS)]
        closeness = self._closeness(self.landmarks_)
        # scikit-learn's KernelPCA refuses the negative eigenvalues that these distances have.
        variances, vectors = np.linalg.eigh(KernelCenterer().fit_transform(closeness))
        kept = np.flatnonzero(variances > LEAST_AXIS * variances[-1])[::-1][: self.size]
        self.usual_closeness_, self.axes_ = closeness.mean(axis=0), vectors[:, kept] / np.sqrt(variances[kept])

    def _closeness(self, values: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        return np.asarray(-(cdist(values, self.landmarks_, "cityblock") ** 2) / 2)


def principal_axes(values: Floats, share: float = 1.0) -> Floats:
    """(values, axes): the fewest that hold this share of the variance, and at least one."""
    from sklearn.decomposition import PCA

    with np.errstate(invalid="ignore"):  # no variance at all, of a trait that no client gave
        fitted = PCA(svd_solver="full").fit(values)
    variances = fitted.explained_variance_
    needed = (np.cumsum(variances) - variances < share * variances.sum()) & (variances > LEAST_AXIS * variances[0])
    return np.asarray(fitted.components_[: max(needed.sum(), 1)].T)


def _in_turn(merits: Floats, trait_of_column: Labels) -> Labels:
    """The columns in order: each trait's best, then each trait's second best, and so on."""
    by_trait = np.lexsort((-merits, trait_of_column))
    place_in_trait = np.arange(len(merits)) - np.searchsorted(trait_of_column, trait_of_column)
    return by_trait[np.argsort(place_in_trait, kind="stable")]

"""Classifiers that scikit-learn fits and plain arrays score. Both classes weigh alike, and inputs are standardised."""

import math
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags, Labels
from biostation.edge.fusion.fitted import Fitted

MOST_OF_A_CLASS = 20_000  # more rows would cost time and change nothing
MOST_FOR_A_KERNEL = 2_000
MOST_FOR_A_MIXTURE = 5_000
ROWS_A_COMPONENT = 15  # for each input
LEAST_VARIANCE = 2e-3  # whole-number scores would otherwise draw a component into a spike
KERNEL_ROWS_AT_ONCE = 4096


@dataclass(eq=False)
class Learner(Fitted, ABC):
    """A missing input is NaN. Learners that cannot leave it out take it as 0."""

    @abstractmethod
    def fit(self, inputs: Floats, genuine: Flags, weights: Floats | None = None) -> Self: ...

    @abstractmethod
    def score(self, inputs: Floats) -> Floats: ...


@dataclass(eq=False)
class Linear(Learner):
    cost: float = 1.0

    def fit(self, inputs: Floats, genuine: Flags, weights: Floats | None = None) -> Self:
        self.plane_ = self._plane(*_balanced(inputs, genuine, weights, MOST_OF_A_CLASS))
        return self

    def score(self, inputs: Floats) -> Floats:
        return np.asarray(np.nan_to_num(inputs) @ self.plane_[:-1] + self.plane_[-1])

    @abstractmethod
    def _plane(self, inputs: Floats, genuine: Flags, weights: Floats) -> Floats:
        """The inputs' weights, then the intercept."""


class Logistic(Linear):
    """Its score is a log-likelihood ratio."""

    def _plane(self, inputs: Floats, genuine: Flags, weights: Floats) -> Floats:
        from sklearn.linear_model import LogisticRegression

        fitted = LogisticRegression(C=self.cost, solver="newton-cholesky").fit(inputs, genuine, weights)
        return np.append(fitted.coef_, fitted.intercept_)


class LinearSvm(Linear):
    def _plane(self, inputs: Floats, genuine: Flags, weights: Floats) -> Floats:
        from sklearn.svm import LinearSVC

        fitted = LinearSVC(C=self.cost, dual=False).fit(inputs, genuine, weights)
        return np.append(fitted.coef_, fitted.intercept_)


@dataclass(eq=False)
class KernelSvm(Learner):
    """With a radial basis function whose width is in standard deviations."""

    cost: float = 1.0
    width: float = 3.0

    def fit(self, inputs: Floats, genuine: Flags, weights: Floats | None = None) -> Self:
        from sklearn.svm import SVC

        fitted = SVC(C=self.cost, gamma=0.5 / self.width**2)
        fitted.fit(*_balanced(inputs, genuine, weights, MOST_FOR_A_KERNEL))
        self.vectors_, self.weights_, self.bias_ = fitted.support_vectors_, fitted.dual_coef_[0], fitted.intercept_[0]
        return self

    def score(self, inputs: Floats) -> Floats:
        parts = np.array_split(np.nan_to_num(inputs), len(inputs) // KERNEL_ROWS_AT_ONCE + 1)
        return np.concatenate([self._kernel(part) @ self.weights_ + self.bias_ for part in parts])

    def _kernel(self, inputs: Floats) -> Floats:
        distances = (inputs**2).sum(axis=1)[:, None] - 2 * inputs @ self.vectors_.T + (self.vectors_**2).sum(axis=1)
        return np.asarray(np.exp(-np.maximum(distances, 0) / (2 * self.width**2)))


@dataclass(eq=False)
class Density(Fitted):
    """A Gaussian mixture with as many components as the rows can carry. Missing inputs are integrated out."""

    most_components: int = 4

    def fit(self, inputs: Floats) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        complete = ~np.isnan(inputs).any(axis=1)
        if complete.mean() < 0.5:  # too few to keep to, so gaps are filled from the other rows
            inputs = np.transpose([np.where(np.isnan(x), np.resize(x[~np.isnan(x)], len(x)), x) for x in inputs.T])
        else:
            inputs = inputs[complete]
        inputs = inputs[_some(np.arange(len(inputs)), MOST_FOR_A_MIXTURE)]
        components = int(np.clip(len(inputs) // (ROWS_A_COMPONENT * inputs.shape[1]), 1, self.most_components))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer values than components
            fitted = GaussianMixture(components, reg_covar=LEAST_VARIANCE, random_state=0).fit(inputs)
        self.weights_, self.means_, self.covariances_ = fitted.weights_, fitted.means_, fitted.covariances_
        return self

    def by_component(self, inputs: Floats) -> Floats:
        """(components, rows): the log of each component's weight times its density."""
        present = ~np.isnan(inputs)
        logs = np.empty((len(self.weights_), len(inputs)))
        for columns, rows in rows_by_pattern(present):
            roots = np.linalg.cholesky(self.covariances_[:, columns][:, :, columns])
            whitened = np.linalg.inv(roots) @ (inputs[rows][:, columns].T - self.means_[:, columns, None])
            volumes = np.log(np.diagonal(roots, axis1=1, axis2=2) * math.sqrt(2 * math.pi)).sum(axis=1)
            logs[:, rows] = (np.log(self.weights_) - volumes)[:, None] - (whitened**2).sum(axis=1) / 2
        return logs

    def log_density(self, inputs: Floats) -> Floats:
        return log_of_sum(self.by_component(inputs))


@dataclass(eq=False)
class Mixture(Learner):
    """The log-likelihood ratio of two Gaussian mixtures."""

    most_components: int = 4

    def fit(self, inputs: Floats, genuine: Flags, weights: Floats | None = None) -> Self:
        self.classes_ = [Density(self.most_components).fit(inputs[side]) for side in (genuine, ~genuine)]
        return self

    def score(self, inputs: Floats) -> Floats:
        return self.classes_[0].log_density(inputs) - self.classes_[1].log_density(inputs)


LEARNERS: dict[str, type[Learner]] = {"logistic": Logistic, "svm": LinearSvm, "svm-rbf": KernelSvm, "gmm": Mixture}


def log_of_sum(logs: Floats) -> Floats:
    """Along the first axis."""
    largest = logs.max(axis=0)
    return np.asarray(largest + np.log(np.exp(logs - largest).sum(axis=0)))


def rows_by_pattern(present: Flags) -> list[tuple[Labels, Labels]]:
    """For each set of columns that occurs, those columns and the rows that have just them."""
    patterns, left = [], np.arange(len(present))
    while len(left):
        alike = (present[left] == present[left[0]]).all(axis=1)
        patterns.append((np.flatnonzero(present[left[0]]), left[alike]))
        left = left[~alike]
    return patterns


def _some(rows: Labels, most: int) -> Labels:
    return rows if len(rows) <= most else np.random.default_rng(0).choice(rows, most, replace=False)


def _balanced(inputs: Floats, genuine: Flags, weights: Floats | None, most: int) -> tuple[Floats, Flags, Floats]:
    sides = [_some(np.flatnonzero(side), most) for side in (genuine, ~genuine)]
    balance = np.concatenate([np.full(len(side), min(map(len, sides)) / len(side)) for side in sides])
    rows = np.concatenate(sides)
    return np.nan_to_num(inputs[rows]), genuine[rows], balance if weights is None else balance * weights[rows]

"""A linear SVM for each client against the others, on vectors that follow the probe's quality."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags, Labels, rows_by_label
from biostation.edge.fusion.features.method import FeatureMethod, unit_rows
from biostation.edge.fusion.features.reducers import principal_axes
from biostation.edge.fusion.features.vectors import Vectors

ADAPTATIONS = ("plain", "size", "weight")
TRUST_STEPS = 20  # so that probes with much the same noise share their machines
EIGEN_SHARE = 0.99  # of the variance


@dataclass(eq=False)
class DynamicSvm(FeatureMethod):
    """With `adaptation` "weight" each value is scaled by the trust in it; with "size" PCA shrinks a doubtful trait.

    The enrolled vectors get the probe's treatment, so the machines are trained when scoring, once for each treatment.
    """

    adaptation: str = "weight"
    eigen_traits: Sequence[str] = ()  # these are always projected on their principal axes, as pixels on eigenfaces
    shrunk_share: float = 0.95  # of a doubtful trait's variance
    cost: float = 10.0

    def _enrol(self, values: Floats, present: Flags, client: Labels) -> None:
        if self.adaptation not in ADAPTATIONS:
            cause = f"There is no adaptation called {self.adaptation!r}"
            raise InputError(cause, f"Use one of: {', '.join(ADAPTATIONS)}.")
        heard = present.any(axis=1)
        self.enrolled_, self.owners_ = values[heard], client[heard]
        parts = dict(zip(self.widths_, self._by_trait(self.enrolled_), strict=True))
        self.eigen_axes_ = {
            name: principal_axes(x, EIGEN_SHARE) for name, x in parts.items() if name in self.eigen_traits
        }
        shrinking = parts if self.adaptation == "size" else {}
        self.shrunk_axes_ = {name: principal_axes(x, self.shrunk_share) for name, x in shrinking.items()}

    def _score(self, values: Floats, probes: Vectors) -> Floats:
        trust = np.round(probes.trust * TRUST_STEPS) / TRUST_STEPS
        weights = probes.present[:, self.trait_of_column_] * (trust if self.adaptation == "weight" else 1)
        shrunk = np.transpose([(part < 1).any(axis=1) for part in self._by_trait(probes.trust)])
        shrunk &= self.adaptation == "size"
        treatments: dict[bytes, int] = {}
        numbers = [treatments.setdefault(row.tobytes(), len(treatments)) for row in np.hstack([weights, shrunk])]
        scores = np.full((len(values), len(self.clients_)), np.nan)
        for rows in rows_by_label(np.array(numbers)).values():
            sides = (self._treated(side, weights[rows[0]], shrunk[rows[0]]) for side in (self.enrolled_, values[rows]))
            scores[np.ix_(rows, np.unique(self.owners_))] = self._margins(*sides)
        return scores

    def _treated(self, values: Floats, weights: Floats, shrunk: Flags) -> Floats:
        parts = []
        for name, part, is_shrunk in zip(self.widths_, self._by_trait(values * weights), shrunk, strict=True):
            axes = (self.shrunk_axes_ if is_shrunk else self.eigen_axes_).get(name)
            parts.append(part if axes is None else part @ axes)
        return unit_rows(np.hstack(parts))

    def _margins(self, enrolled: Floats, probes: Floats) -> Floats:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        # Every plane lies in the span of the enrolled vectors, which has far fewer axes than a Gabor vector has values.
        variances, vectors = np.linalg.eigh((enrolled @ enrolled.T).astype(float))
        lengths = np.sqrt(np.maximum(variances, 1e-6))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machines = LinearSVC(C=self.cost, dual=False).fit(vectors * lengths, self.owners_)
        margins = machines.decision_function(probes @ enrolled.T @ vectors / lengths)
        return np.asarray(margins if margins.ndim == 2 else np.column_stack([-margins, margins]))

    def _by_trait(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum(list(self.widths_.values()))[:-1], axis=1)

"""Cohort normalisation: a score counts by how far it stands out from those that strangers give."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Attempts, Flags, Labels, rows_by_label
from biostation.edge.fusion.learners import Logistic
from biostation.edge.fusion.method import Method
from biostation.edge.fusion.methods.gaussians import adapted_moments, class_moments


@dataclass(eq=False)
class CohortNormalised(Method):
    """Logistic fusion of each score set against strangers' with its client (Z-norm) and with its probe (T-norm)."""

    relevance: float = 16.0

    def adapt(self, attempts: Attempts, genuine: ArrayLike) -> Self:
        """Learn from these impostor attempts how each of their clients and probes scores with strangers."""
        strangers = attempts[~np.asarray(genuine, dtype=bool)]
        for known, labels in zip(self.moments_, (strangers.clients, strangers.probes), strict=True):
            for label, rows in ({} if labels is None else rows_by_label(labels)).items():
                nobody = np.zeros(len(rows), dtype=bool)
                known[label] = adapted_moments(strangers.scores[rows], nobody, self.common_, self.relevance)[:, 1]
        return self

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.common_ = class_moments(attempts.scores, genuine)
        self.moments_: list[dict[str, Floats]] = [{}, {}]
        inputs = self.adapt(attempts, genuine)._inputs(attempts)
        self.centre_ = np.nanmean(class_moments(inputs, genuine)[0], axis=0)  # a missing score speaks for neither
        self.learner_ = Logistic().fit(inputs - self.centre_, genuine)

    def _score(self, attempts: Attempts) -> Floats:
        return self.learner_.score(self._inputs(attempts) - self.centre_)

    def _inputs(self, attempts: Attempts) -> Floats:
        def normalised(known: dict[str, Floats], labels: Labels | None) -> Floats:
            names, place = np.unique([""] if labels is None else labels, return_inverse=True)
            moments = np.array([known.get(str(name), self.common_[:, 1]) for name in names])[place]
            return np.asarray((attempts.scores - moments[:, 0]) / np.sqrt(moments[:, 1]))

        return np.hstack([*map(normalised, self.moments_, (attempts.clients, attempts.probes))])

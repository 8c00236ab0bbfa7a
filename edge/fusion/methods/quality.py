"""Methods that model what a sample's quality does to its score."""

from dataclasses import dataclass

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Attempts, Flags
from biostation.edge.fusion.learners import Density, LinearSvm, log_of_sum
from biostation.edge.fusion.method import Method
from biostation.edge.fusion.methods.gaussians import adapted_moments, class_moments, gaussian_logs
from biostation.edge.fusion.methods.scales import Scale, weighted_mean

LEAST_QUALITY = 1e-3  # keeps 1 / q² finite, and every training row's cost above 0
LEAST_ERROR_VARIANCE = 1e-9
CLUSTER_RELEVANCE = 4.0  # a cluster with this many scores of a class is halfway from the common model to its own


@dataclass(eq=False)
class Conciliation(Method):
    """Bigun's Bayesian conciliation: a client and an impostor supervisor each estimate the true label, 1 or 0.

    The one that comes closer to its own goal gives the score. With `by_quality`, a score's variance is 1 / q².
    """

    by_quality: bool = False

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale("min-max").fit(attempts.scores, genuine)
        errors = genuine[:, None] - self.scale_.transform(attempts.scores)
        precisions = np.where(attempts.present, 1 / self._variances(attempts), 0)
        supervisors = []
        for side in (genuine, ~genuine):
            error, precision = np.nan_to_num(errors[side]), precisions[side]
            total = precision.sum(axis=0)
            bias = (precision * error).sum(axis=0) / total
            spread = (precision * (error - bias) ** 2).sum(axis=0) / (attempts.present[side].sum(axis=0) - 3)
            supervisors.append([bias, np.maximum(spread, LEAST_ERROR_VARIANCE), spread / total])
        self.supervisors_ = np.array(supervisors)

    def _score(self, attempts: Attempts) -> Floats:
        scores, variances = self.scale_.transform(attempts.scores), self._variances(attempts)
        client, impostor = (
            weighted_mean(scores + bias, 1 / (variances * spread + bias_variance))
            for bias, spread, bias_variance in self.supervisors_
        )
        # A score beyond a supervisor's goal has reached it, or the very best clients would count as far from 1.
        return np.where(np.maximum(1 - client, 0) < np.maximum(impostor, 0), client, impostor)

    def _variances(self, attempts: Attempts) -> Floats:
        qualities = attempts.qualities if self.by_quality else np.ones_like(attempts.qualities)
        return np.asarray(1 / np.maximum(qualities, LEAST_QUALITY) ** 2)


@dataclass(eq=False)
class QualitySvm(Method):
    """Trades a machine of all traits against machines that each leave one out, by how far the qualities differ."""

    training_exponent: float = 0.5
    scoring_exponent: float = 1.0

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale().fit(attempts.scores, genuine)
        scores, columns = self.scale_.transform(attempts.scores), np.arange(len(attempts.sources))
        qualities = np.maximum(attempts.qualities, LEAST_QUALITY)
        self.machines_ = [  # the last leaves nothing out
            LinearSvm().fit(scores * kept, genuine, qualities[:, kept].prod(axis=1) ** self.training_exponent)
            for kept in (columns != left_out for left_out in range(len(columns) + 1))
        ]

    def _score(self, attempts: Attempts) -> Floats:
        scores = self.scale_.transform(attempts.scores)
        *without, with_all = (machine.score(scores) for machine in self.machines_)
        qualities = np.where(attempts.present, attempts.qualities, np.nan)
        betas = np.nan_to_num(np.nanmax(qualities, axis=1, keepdims=True) - qualities) ** self.scoring_exponent
        largest = betas.max(axis=1)
        return np.asarray(largest * weighted_mean(np.transpose(without), betas) + (1 - largest) * with_all)


@dataclass(eq=False)
class QualityClusters(Method):
    """Poh's mixture: qualities fall into clusters, and each cluster has its own densities of the scores."""

    most_clusters: int = 3

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale().fit(attempts.scores, genuine)
        self.clusters_ = Density(self.most_clusters).fit(attempts.qualities)
        scores = self.scale_.transform(attempts.scores)
        common = class_moments(scores, genuine)
        self.moments_ = np.array(
            [
                adapted_moments(scores, genuine, common, CLUSTER_RELEVANCE, np.exp(membership))
                for membership in self._log_memberships(attempts)
            ]
        )

    def _score(self, attempts: Attempts) -> Floats:
        scores = self.scale_.transform(attempts.scores)
        logs = np.array([np.nansum(gaussian_logs(scores, moments[None]), axis=-1) for moments in self.moments_])
        genuine, impostor = log_of_sum(logs + self._log_memberships(attempts)[:, :, None]).T
        return np.asarray(genuine - impostor)

    def _log_memberships(self, attempts: Attempts) -> Floats:
        logs = self.clusters_.by_component(np.where(attempts.present, attempts.qualities, np.nan))
        return logs - log_of_sum(logs)

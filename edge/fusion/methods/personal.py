"""User-dependent fusion. A scheme is "global" (all clients alike), "local" (a client's own scores) or "adapted"."""

from dataclasses import dataclass, replace

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Attempts, Flags
from biostation.edge.fusion.learners import LinearSvm, Logistic
from biostation.edge.fusion.method import PersonalMethod
from biostation.edge.fusion.methods.gaussians import adapted_moments, class_moments, gaussian_logs
from biostation.edge.fusion.methods.quality import QualitySvm
from biostation.edge.fusion.methods.scales import Scale, weighted_mean

STAND_IN_IMPOSTORS = 200
LEAST_WEIGHT = 1e-3


@dataclass(eq=False)
class Gaussian(PersonalMethod):
    """The log-likelihood ratio of two Gaussians with diagonal covariance."""

    scheme: str = "adapted"
    relevance: float = 4.0

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale().fit(attempts.scores, genuine)
        self.common_ = class_moments(self._inputs(attempts), genuine)

    def _inputs(self, attempts: Attempts) -> Floats:
        return self.scale_.transform(attempts.scores)

    def _personal(self, inputs: Floats, genuine: Flags) -> Floats:
        if self.scheme == "global":
            return self.common_
        return adapted_moments(inputs, genuine, self.common_, {"local": 0, "adapted": self.relevance}[self.scheme])

    def _score(self, attempts: Attempts) -> Floats:
        return np.asarray(np.nansum(self._ratios(attempts), axis=1))

    def _ratios(self, attempts: Attempts) -> Floats:
        logs = gaussian_logs(self._inputs(attempts), self._parameters(attempts, self.common_))
        return np.asarray(logs[:, 0] - logs[:, 1])


class PersonalThreshold(Gaussian):
    """How far the logistic fusion's score lies above the client's own threshold, where their two classes err alike."""

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale().fit(attempts.scores, genuine)
        self.fusion_ = Logistic().fit(self.scale_.transform(attempts.scores), genuine)
        self.common_ = class_moments(self._inputs(attempts), genuine)

    def _inputs(self, attempts: Attempts) -> Floats:
        return self.fusion_.score(self.scale_.transform(attempts.scores))[:, None]

    def _score(self, attempts: Attempts) -> Floats:
        moments = self._parameters(attempts, self.common_)[..., 0]
        means, deviations = moments[:, 0], np.sqrt(moments[:, 1])
        return self._inputs(attempts)[:, 0] - weighted_mean(means, 1 / deviations)


@dataclass(eq=False)
class UserWeighted(Gaussian):
    """A sum in which each trait weighs as much as it sets this client apart from impostors (d')."""

    normalisation: str = "z-score"

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        super()._fit(attempts, genuine)
        self.normaliser_ = Scale(self.normalisation).fit(attempts.scores, genuine)

    def _score(self, attempts: Attempts) -> Floats:
        moments = self._parameters(attempts, self.common_)
        separation = (moments[:, 0, 0] - moments[:, 0, 1]) / np.sqrt(moments[:, 1].mean(axis=1))
        return weighted_mean(self.normaliser_.transform(attempts.scores), np.maximum(separation, LEAST_WEIGHT))


@dataclass(eq=False)
class PersonalSvm(PersonalMethod):
    """A client's own linear machine, mixed with the common one. A `local_share` of 1 is the local scheme."""

    local_share: float = 0.5

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale().fit(attempts.scores, genuine)
        inputs = self._inputs(attempts)
        self.common_ = LinearSvm().fit(inputs, genuine).plane_
        impostors = np.random.default_rng(0).permuted(inputs[~genuine], axis=0)  # no row is one person's any more
        self.stand_ins_ = impostors[:STAND_IN_IMPOSTORS]

    def _inputs(self, attempts: Attempts) -> Floats:
        return np.nan_to_num(self.scale_.transform(attempts.scores))

    def _personal(self, inputs: Floats, genuine: Flags) -> Floats:
        if not genuine.any():
            return self.common_
        if genuine.all():  # nobody has tried to pass for this client
            inputs = np.vstack([inputs, self.stand_ins_])
            genuine = np.arange(len(inputs)) < len(genuine)
        return self.local_share * LinearSvm().fit(inputs, genuine).plane_ + (1 - self.local_share) * self.common_

    def _score(self, attempts: Attempts) -> Floats:
        planes = self._parameters(attempts, self.common_)
        return np.asarray((self._inputs(attempts) * planes[:, :-1]).sum(axis=1) + planes[:, -1])


class UserAndQuality(Gaussian):
    """Each trait's adapted Gaussian likelihood ratio, fused by the quality SVM."""

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        super()._fit(attempts, genuine)
        self.by_quality_ = QualitySvm().fit(self._as_ratios(attempts), genuine)

    def _score(self, attempts: Attempts) -> Floats:
        return self.by_quality_.score(self._as_ratios(attempts))

    def _as_ratios(self, attempts: Attempts) -> Attempts:
        """A Gaussian's ratio grows with the square of the score, so it is compressed for the linear machine."""
        return replace(attempts, scores=np.arcsinh(self._ratios(attempts)))

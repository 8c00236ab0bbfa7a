"""One bandwidth's background model, and how it adapts to a voice and scores another against it."""

from collections.abc import Sequence

import numpy as np

from biostation.core.samples import Arrays, Floats
from biostation.edge.kernels.gmm import Mixture

RELEVANCE = 8  # frames that a component must hear to move halfway to them
TEMPERATURE = 2  # a few seconds of speech reach few components; softer shares let neighbours learn too
FRAME_RATIO_LIMITS = (-2, 4)  # so that no cough, and no word missing from the enrolment, decides alone
LEAST_SPREAD = 1e-3  # of a cohort's scores
BYTE_STEPS = {"cohort": 48, "reference": 12}  # these are stored as bytes, with so many steps to a standard deviation


class VoiceSpace:
    """Places a voice by how far it moves the means of the mixture."""

    def __init__(self, arrays: Arrays) -> None:
        self.mixture = Mixture(arrays["weights"], arrays["means"], arrays["variances"])
        self.whitening = arrays["whitening"]

    def offsets(self, recordings: Sequence[Sequence[Floats]]) -> Floats:
        """MAP adaptation to some recordings. The versions of one recording share its weight."""
        counts, sums = np.zeros_like(self.mixture.weights), np.zeros_like(self.mixture.means)
        for versions in recordings:
            count, total = self.mixture.statistics(np.vstack(versions) @ self.whitening, TEMPERATURE)
            counts += count / len(versions)
            sums += total / len(versions)
        return sums / (counts[:, None] + RELEVANCE)

    def supervectors(self, offsets: Floats) -> Floats:
        return np.reshape(offsets * np.sqrt(self.mixture.weights)[:, None], (len(offsets), -1))


class Scorer(VoiceSpace):
    """Averages two views of a trial, each in standard deviations above the background's own cohort.

    The likelihood ratio listens frame by frame. The angle between supervectors takes the recording as a whole, and
    can leave out the ways in which one voice varies with words and noise.
    """

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self._cohort, self._reference = (arrays[name] / np.float32(steps) for name, steps in BYTE_STEPS.items())
        self._average = arrays["average"]
        self._nuisance = arrays["nuisance"].astype(np.float32)
        self._cohort_directions = self._directions(self._cohort)
        self._cohort_bias = arrays["cohort_bias"]

    def model(self, recordings: Sequence[Sequence[Floats]]) -> Arrays:
        """A voice's offsets, with how strangers score against them."""
        offsets = self.offsets(recordings)[None]
        cosines = self._cohort_directions @ self._directions(offsets)[0]
        strangers = [mean_ratios(self.mixture, self._reference, offsets)[0], cosines.mean(), cosines.std()]
        return {"offsets": offsets[0].astype(np.float16), "strangers": np.array(strangers, np.float32)}

    def scores(self, models: Sequence[Arrays], vectors: Floats) -> Floats:
        offsets = np.array([model["offsets"] for model in models], np.float32)
        bias, cosine_mean, cosine_spread = np.transpose([model["strangers"] for model in models])
        frames = vectors @ self.whitening
        by_ratio = _above(
            mean_ratios(self.mixture, frames, offsets) - bias,
            mean_ratios(self.mixture, frames, self._cohort) - self._cohort_bias,
        )
        direction = self._directions(self.offsets([[vectors]])[None])[0]
        cosines = self._directions(offsets) @ direction
        for_probe = _above(cosines, self._cohort_directions @ direction)
        for_model = (cosines - cosine_mean) / np.maximum(cosine_spread, LEAST_SPREAD)
        return np.asarray(by_ratio / 2 + (for_probe + for_model) / 4)

    def _directions(self, offsets: Floats) -> Floats:
        vectors = self.supervectors(offsets) - self._average
        vectors -= vectors @ self._nuisance.T @ self._nuisance
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def mean_ratios(mixture: Mixture, frames: Floats, offsets: Floats) -> Floats:
    return np.asarray(np.clip(mixture.log_likelihood_ratios(frames, offsets), *FRAME_RATIO_LIMITS).mean(axis=1))


def _above(scores: Floats, cohort_scores: Floats) -> Floats:
    return np.asarray((scores - cohort_scores.mean()) / max(float(cohort_scores.std()), LEAST_SPREAD))

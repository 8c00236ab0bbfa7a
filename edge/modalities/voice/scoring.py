"""One bandwidth's background model, and how it adapts to a voice and scores another against it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Arrays, Floats
from biostation.edge.kernels.gmm import Mixture
from biostation.edge.modalities.voice.features import Voice
from biostation.edge.modalities.voice.profile import ProfileSpace

RELEVANCE = 8  # frames that a component must hear to move halfway to them
TEMPERATURE = 2  # a few seconds of speech reach few components; softer shares let neighbours learn too
FRAME_RATIO_LIMITS = (-2, 4)  # so that no cough, and no word missing from the enrolment, decides alone
LEAST_SPREAD = 1e-3  # of a cohort's scores
OFFSET_STEPS, FRAME_STEPS = 48, 12  # both are stored as bytes, with so many steps to a standard deviation


class VoiceSpace:
    """Places a voice by how far it moves the means of the mixture."""

    def __init__(self, arrays: Arrays) -> None:
        self.mixture = Mixture(arrays["weights"], arrays["means"], arrays["variances"])
        self.whitening = arrays["whitening"]

    def offsets(self, recordings: Voice) -> Floats:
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
    """Averages three views of a trial, each in standard deviations above the background's own cohort.

    The likelihood ratio listens frame by frame. The angle between supervectors takes the recording as a whole, and
    can leave out the ways in which one voice varies with words and noise. The angle between profiles is the weakest
    alone, but it does not depend on the mixture, which noise misleads.
    """

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self._cohort = arrays["cohort"] / np.float32(OFFSET_STEPS)
        self._reference = arrays["reference"] / np.float32(FRAME_STEPS)
        self._average = arrays["average"]
        self._nuisance = arrays["nuisance"].astype(np.float32)
        self._cohort_directions = self._directions(self._cohort)
        self._cohort_bias = arrays["cohort_bias"]
        self._profiles, self._cohort_profiles = ProfileSpace(arrays), arrays["cohort_profiles"]

    def model(self, voice: Voice) -> Arrays:
        """A voice's offsets and profile, with how strangers score against them."""
        offsets, profile = self.offsets(voice)[None], self._profiles.direction(voice)
        cosines = [self._cohort_directions @ self._directions(offsets)[0], self._cohort_profiles @ profile]
        return {
            "offsets": as_bytes(offsets[0], OFFSET_STEPS),
            "profile": profile.astype(np.float16),
            "bias": mean_ratios(self.mixture, self._reference, offsets)[0, ...],
            "strangers": np.array([(view.mean(), view.std()) for view in cosines], np.float32),
        }

    def scores(self, models: Sequence[Arrays], vectors: Floats) -> Floats:
        offsets, profiles, bias, strangers = (
            np.array([model[name] for model in models], np.float32)
            for name in ("offsets", "profile", "bias", "strangers")
        )
        offsets /= OFFSET_STEPS
        frames = vectors @ self.whitening
        by_ratio = _above(
            mean_ratios(self.mixture, frames, offsets) - bias,
            mean_ratios(self.mixture, frames, self._cohort) - self._cohort_bias,
        )
        direction = self._directions(self.offsets([[vectors]])[None])[0]
        by_supervector = _closeness(self._directions(offsets), direction, self._cohort_directions, strangers[:, 0])
        by_profile = _closeness(profiles, self._profiles.direction([[vectors]]), self._cohort_profiles, strangers[:, 1])
        return np.asarray((by_ratio + by_supervector + by_profile) / 3)

    def _directions(self, offsets: Floats) -> Floats:
        vectors = self.supervectors(offsets) - self._average
        vectors -= vectors @ self._nuisance.T @ self._nuisance
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def as_bytes(values: Floats, steps: int) -> NDArray[np.int8]:
    return np.clip(np.rint(values * steps), -127, 127).astype(np.int8)


def mean_ratios(mixture: Mixture, frames: Floats, offsets: Floats) -> Floats:
    return np.asarray(np.clip(mixture.log_likelihood_ratios(frames, offsets), *FRAME_RATIO_LIMITS).mean(axis=1))


def _closeness(models: Floats, probe: Floats, cohort: Floats, strangers: Floats) -> Floats:
    """Cosines, held against the cohort's with the probe and with each model, whose mean and spread are `strangers`."""
    cosines = models @ probe
    for_model = (cosines - strangers[:, 0]) / np.maximum(strangers[:, 1], LEAST_SPREAD)
    return np.asarray((_above(cosines, cohort @ probe) + for_model) / 2)


def _above(scores: Floats, cohort_scores: Floats) -> Floats:
    return np.asarray((scores - cohort_scores.mean()) / max(float(cohort_scores.std()), LEAST_SPREAD))

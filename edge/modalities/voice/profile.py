"""A recording in one short vector: the mean and the spread of each feature, whatever was said."""

from collections.abc import Sequence

import numpy as np

from biostation.core.samples import Arrays, Floats
from biostation.edge.modalities.voice.features import CHANNEL_CEPSTRA, Bandwidth, Voice

SHRINKAGE = 0.1  # of a covariance toward its diagonal, as it is measured on few recordings
LEAST_DEVIATION = 1e-3


class ProfileSpace:
    """Scales profiles so that one voice varies equally in all directions."""

    def __init__(self, arrays: Arrays) -> None:
        self._average, self._whitening = arrays["profile_average"], arrays["profile_whitening"]

    def direction(self, voice: Voice) -> Floats:
        mean = np.mean([_profiles(versions).mean(axis=0) for versions in voice], axis=0)
        whitened = (mean - self._average) @ self._whitening
        return np.asarray(whitened / np.linalg.norm(whitened))


def fit_profile_space(voices: Sequence[Voice], bandwidth: Bandwidth) -> Arrays:
    groups = [np.vstack([_profiles(versions) for versions in voice]) for voice in voices]
    within = np.vstack([group - group.mean(axis=0) for group in groups])
    telling = np.ones(within.shape[1], bool)  # the means of the channel's cepstra and of the slopes are always near 0
    telling[:CHANNEL_CEPSTRA] = telling[bandwidth.cepstra : bandwidth.cepstra + bandwidth.slopes] = False
    covariance = np.cov(within[:, telling].T)
    shrunk = (1 - SHRINKAGE) * covariance + np.diag(SHRINKAGE * covariance.diagonal() + LEAST_DEVIATION**2)
    whitening = np.zeros((len(telling), len(shrunk)), np.float32)
    whitening[telling] = np.linalg.cholesky(np.linalg.inv(shrunk))
    return {"profile_average": np.vstack(groups).mean(axis=0), "profile_whitening": whitening}


def _profiles(versions: Sequence[Floats]) -> Floats:
    widened = (np.asarray(vectors, np.float32) for vectors in versions)
    return np.array([np.append(one.mean(axis=0), np.log(one.std(axis=0) + LEAST_DEVIATION)) for one in widened])

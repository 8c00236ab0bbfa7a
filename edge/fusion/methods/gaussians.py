"""One Gaussian for each class and column, and its maximum a posteriori adaptation."""

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags

LEAST_VARIANCE = 0.01  # of a class's common variance: a client's one score has none of its own
LEAST_COMMON_VARIANCE = 1e-4


def class_moments(inputs: Floats, genuine: Flags) -> Floats:
    """(mean or variance, genuine or impostor, column)"""
    means, variances = ([of(inputs[side], axis=0) for side in (genuine, ~genuine)] for of in (np.nanmean, np.nanvar))
    return np.array([means, np.maximum(variances, LEAST_COMMON_VARIANCE)])


def adapted_moments(
    inputs: Floats, genuine: Flags, common: Floats, relevance: float, weights: Floats | float = 1.0
) -> Floats:
    """The common moments, moved toward these inputs' by N / (N + relevance). A class with no inputs stays."""
    sides, known = np.array([genuine, ~genuine]) * np.asarray(weights, dtype=np.float64), np.nan_to_num(inputs)
    counts = sides @ ~np.isnan(inputs)
    prior = np.where(counts > 0, relevance, 1)
    mean = (sides @ known + prior * common[0]) / (counts + prior)
    square = (sides @ known**2 + prior * (common[1] + common[0] ** 2)) / (counts + prior)
    return np.array([mean, np.maximum(square - mean**2, LEAST_VARIANCE * common[1])])


def gaussian_logs(inputs: Floats, moments: Floats) -> Floats:
    """(row, genuine or impostor, column): log densities but for a constant, from each row's moments."""
    mean, variance = moments[:, 0], moments[:, 1]
    return np.asarray(-(np.log(variance) + (inputs[:, None] - mean) ** 2 / variance) / 2)

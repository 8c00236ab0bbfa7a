"""Error rates of a set of scores. NaN stands for an unusable probe, which is refused at every threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class EqualError:
    """The threshold at which the two error rates are closest. A score at the threshold is a match."""

    rate: float
    threshold: float
    false_matches: int
    false_non_matches: int


def equal_error(genuine: ArrayLike, impostor: ArrayLike) -> EqualError:
    genuine, impostor = (np.sort(np.where(np.isnan(scores), -np.inf, scores)) for scores in (genuine, impostor))
    candidates = np.unique(np.concatenate([genuine, impostor, [np.inf]]))
    candidates = candidates[candidates > -np.inf]
    false_non_matches = np.searchsorted(genuine, candidates)
    false_matches = impostor.size - np.searchsorted(impostor, candidates)
    fnmr, fmr = false_non_matches / genuine.size, false_matches / impostor.size
    best = np.argmin(np.abs(fnmr - fmr))
    rate = float(fnmr[best] + fmr[best]) / 2
    return EqualError(rate, float(candidates[best]), int(false_matches[best]), int(false_non_matches[best]))

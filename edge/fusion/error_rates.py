"""The equal error rate and the DET curve, without sorting all the scores.

A score at the threshold is a match. NaN stands for an unusable probe, which is refused at every threshold.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.tally import between, tally

MOST_EDGES = 4096
RANGE_SAMPLE = 4096  # scores of each class that place the bins; only the curve's detail depends on them
LEAST_SCORE = float(np.finfo(np.float64).min)  # so that minus infinity is refused like NaN


@dataclass(frozen=True)
class EqualError:
    """The threshold at which the two error rates are closest."""

    rate: float
    threshold: float
    false_matches: int
    false_non_matches: int


@dataclass(frozen=True, eq=False)
class Det:
    """Exact rates at a few thousand even thresholds across the scores where the classes meet."""

    thresholds: Floats
    fmr: Floats
    fnmr: Floats
    equal_error: EqualError


def equal_error(genuine: ArrayLike, impostor: ArrayLike) -> EqualError:
    return det_curve(genuine, impostor).equal_error


def det_curve(genuine: ArrayLike, impostor: ArrayLike) -> Det:
    classes = _scores(genuine), _scores(impostor)
    per_unit, first_edge, edges = _bins(*classes)
    counts = np.array([tally(scores, per_unit, first_edge, edges) for scores in classes])
    thresholds = (first_edge + np.arange(edges)) / per_unit
    refused = counts.cumsum(axis=1)[:, :-1]
    fnmr, fmr = refused[0] / len(classes[0]), 1 - refused[1] / len(classes[1])

    # The rates cross in one bin. The closest threshold is one of its scores, or the first score above it.
    crossing = int(np.searchsorted(fnmr >= fmr, True))
    filled = np.flatnonzero(counts.sum(axis=0))
    first = int(filled[filled <= crossing].max(initial=0))
    last = int(filled[filled > crossing].min(initial=edges))
    low = thresholds[first - 1] if first else LEAST_SCORE
    high = np.nextafter(thresholds[last], -np.inf) if last < edges else np.inf
    near = [np.sort(between(classes[k], low, high, counts[k, first : last + 1].sum())) for k in range(2)]
    return Det(thresholds, fmr, fnmr, _closest(near, counts[:, last + 1 :].sum(axis=1), counts.sum(axis=1)))


def _closest(near: Sequence[Floats], above: NDArray[np.int64], totals: NDArray[np.int64]) -> EqualError:
    """From each class's sorted scores near the crossing, its count above them and its count in all."""
    candidates = np.unique(np.concatenate([*near, [] if above.any() else [np.inf]]))
    matches = [above[k] + len(near[k]) - np.searchsorted(near[k], candidates) for k in range(2)]
    false_non_matches, false_matches = totals[0] - matches[0], matches[1]
    fnmr, fmr = false_non_matches / totals[0], false_matches / totals[1]
    best = np.argmin(np.abs(fnmr - fmr))
    rate = float(fnmr[best] + fmr[best]) / 2
    return EqualError(rate, float(candidates[best]), int(false_matches[best]), int(false_non_matches[best]))


def _scores(values: ArrayLike) -> Floats:
    scores = np.ravel(values)
    if not scores.size:
        raise ValueError("error rates need genuine and impostor scores")
    return scores if scores.dtype == np.float32 else scores.astype(np.float64, copy=False)


def _bins(genuine: Floats, impostor: Floats) -> tuple[float, int, int]:
    """Bins to a unit, the first edge in bins, and the number of edges."""
    samples = [scores[:: -(-len(scores) // RANGE_SAMPLE)] for scores in (genuine, impostor)]
    genuine, impostor = (scores[np.abs(scores) < 1e30] for scores in samples)
    ends = (float(genuine.min()), float(impostor.max())) if genuine.size and impostor.size else (0.0, 0.0)
    low, high = sorted(ends)
    width = max(high - low, 1e-9 * max(abs(low), abs(high), 1e-9))
    per_unit = 2.0 ** math.floor(math.log2(MOST_EDGES / (2 * width)))
    return per_unit, math.floor((low - width / 2) * per_unit), math.ceil(2 * width * per_unit) + 1

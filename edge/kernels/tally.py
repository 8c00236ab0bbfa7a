"""Counts scores into even bins, and picks out those of a few bins. Error rates then need no sort of all the scores.

Scores keep their own precision here: rounding float64 to float32 would make ties, and move the rates.
"""

import numpy as np
from numpy.typing import NDArray

from biostation.edge.kernels.compiler import kernel

BLOCK = 1024  # scores whose bins are found together, in SIMD lanes
TALLIES = 4  # used in turn, so that a run of scores in one bin does not wait on one counter


@kernel
def tally(scores: NDArray[np.floating], per_unit: float, first_edge: int, edges: int) -> NDArray[np.int64]:
    """Bin k > 0 begins at (first_edge + k - 1) / per_unit. Bin 0 takes what lies below, and NaN.

    With `per_unit` a power of two, no rounding can move a score across an edge.
    """
    counts = np.zeros((edges + 1) * TALLIES, np.int64)
    places = np.empty(BLOCK, np.uint32)
    lowest, highest, offset = float(first_edge - 1), float(first_edge + edges - 1), first_edge - 1
    for start in range(0, len(scores), BLOCK):
        block = scores[start : start + BLOCK]
        for i in range(len(block)):
            position = np.floor(block[i] * per_unit)
            position = -1.0 if (position == 0) & (block[i] < 0) else position  # the product underflowed
            position = position if position > lowest else lowest
            position = position if position < highest else highest
            places[i] = np.int32(position - offset) * TALLIES + (i & (TALLIES - 1))
        for i in range(len(block)):
            counts[places[i]] += 1
    totals: NDArray[np.int64] = counts.reshape(-1, TALLIES).sum(axis=1)
    return totals


@kernel
def between(scores: NDArray[np.floating], low: float, high: float, most: int) -> NDArray[np.float64]:
    """The scores from `low` to `high`, both included, of which there are at `most` this many."""
    found, count = np.empty(most + 1), 0
    for start in range(0, len(scores), 32):
        block = scores[start : start + 32]
        inside = 0
        for i in range(len(block)):
            inside += (block[i] >= low) & (block[i] <= high)
        if inside:
            for score in block:
                found[min(count, most)] = score
                count += (score >= low) & (score <= high)
    return found[: min(count, most)]

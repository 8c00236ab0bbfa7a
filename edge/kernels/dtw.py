"""Dynamic time warping between series of shape (steps, channels).

A pair of steps costs their squared Euclidean distance, and a distance is the root of the cheapest path's summed cost.
A path may stray `band` steps from the diagonal, plus the difference in length, so that one always exists.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.compiler import checked, kernel


def dtw_distances(probe: ArrayLike, references: Sequence[ArrayLike], band: int | None = None) -> NDArray[np.float32]:
    """The probe's distance to each reference. References may differ in length; a 3-D array of them will do too."""
    series = checked(probe, None, None)
    others = [checked(reference, None, series.shape[1]) for reference in references]
    return np.array(
        [_distance(series, other, len(series) + len(other) if band is None else band) for other in others], np.float32
    )


@kernel
def _distance(a: NDArray[np.float32], b: NDArray[np.float32], band: int) -> float:
    n, m = len(a), len(b)
    above = np.full(m + 1, np.inf, np.float32)
    row = np.full(m + 1, np.inf, np.float32)
    above[0] = 0
    for i in range(n):
        first, last = max(0, i - band - max(0, n - m)), min(m, i + band + max(0, m - n) + 1)
        row[first] = np.inf
        for j in range(first, last):
            cost = np.float32(0)
            for k in range(a.shape[1]):
                cost += (a[i, k] - b[j, k]) ** 2
            row[j + 1] = cost + min(above[j], above[j + 1], row[j])
        above, row = row, above
    return float(np.sqrt(above[m]))

"""Engbert and Kliegl's saccade detector: the runs of samples whose velocity lies outside an ellipse of the noise."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.core.samples import Floats, Integers
from biostation.edge.kernels.compiler import checked, kernel


def median_deviation(velocity: ArrayLike) -> Floats:
    """The median absolute deviation of each of two columns: the noise, as saccades are too few to move a median."""
    axes = checked(velocity, None, 2).T.copy()
    axes -= _medians(axes)[:, None]
    return _medians(np.abs(axes, out=axes))


def fast_runs(velocity: ArrayLike, radii: ArrayLike, fewest_samples: int) -> Integers:
    """(runs, 2): the first and last sample of each run outside the ellipse with these radii."""
    points, ellipse = checked(velocity, None, 2), checked(radii, 2)
    if ellipse.min() <= 0:
        raise ValueError("expected positive radii")
    return _fast_runs(points.reshape(-1), ellipse, fewest_samples)


def _medians(rows: Floats) -> Floats:
    """Reorders the rows. One vectorised partition is several times quicker than the two of np.median."""
    length = rows.shape[1]
    rows.partition(length // 2)
    medians: Floats = (rows[:, : (length + 1) // 2].max(axis=1) + rows[:, length // 2]) / 2
    return medians


@kernel
def _fast_runs(interleaved: Floats, radii: Floats, fewest_samples: int) -> NDArray[np.int64]:
    length = len(interleaved) // 2
    radius_x, radius_y = radii[0], radii[1]
    fast = np.empty(length + 1, np.bool_)
    for i in range(length):  # on its own, so that it vectorises
        x, y = interleaved[2 * i] / radius_x, interleaved[2 * i + 1] / radius_y
        fast[i] = x * x + y * y > 1
    fast[length] = False

    runs = np.empty((length // 2 + 1, 2), np.int64)
    found = first = 0
    for i in range(length + 1):
        if not fast[i]:
            if i > first and i - first >= fewest_samples:
                runs[found, 0], runs[found, 1] = first, i - 1
                found += 1
            first = i + 1
    return runs[:found]

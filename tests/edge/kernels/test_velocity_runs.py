from itertools import groupby

import numpy as np
import pytest

from biostation.edge.kernels.velocity_runs import fast_runs, median_deviation


def obvious_runs(velocity, radii, fewest_samples):
    groups = groupby(range(len(velocity)), lambda i: ((velocity[i] / radii) ** 2).sum() > 1)
    runs = [list(samples) for fast, samples in groups if fast]
    return [[run[0], run[-1]] for run in runs if len(run) >= fewest_samples]


@pytest.mark.parametrize("length", [1, 2, 3, 64, 1001])
def test_it_agrees_with_the_obvious_versions(length):
    velocity = np.random.default_rng(length).normal([3, -1], [2, 5], (length, 2)).astype(np.float32)
    untouched = velocity.copy()
    deviation = np.median(np.abs(velocity - np.median(velocity, axis=0)), axis=0)
    np.testing.assert_allclose(median_deviation(velocity), deviation, atol=1e-5)
    for fewest_samples in (0, 1, 3):
        assert fast_runs(velocity, [4, 6], fewest_samples).tolist() == obvious_runs(velocity, [4, 6], fewest_samples)
    np.testing.assert_array_equal(velocity, untouched)


def test_the_most_runs_possible_fit():
    assert fast_runs([[2, 0], [0, 0], [0, 2], [0, 0], [1, 1]], [1, 1], 1).tolist() == [[0, 0], [2, 2], [4, 4]]


@pytest.mark.parametrize(("velocity", "radii"), [([[np.nan, 0]], [1, 1]), ([[1, 2, 3]], [1, 1]), ([[1, 2]], [1, 0])])
def test_bad_input_is_refused(velocity, radii):
    with pytest.raises(ValueError, match="expected"):
        fast_runs(velocity, radii, 1)

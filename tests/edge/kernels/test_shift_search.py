import numpy as np
import pytest

from biostation.edge.kernels.shift_search import pack_patterns, shifted_overlaps


def slow_overlaps(pattern, reference, reach):
    height, _, width = reference.shape
    padded = np.pad(reference, ((reach, reach), (0, 0), (reach, reach)))
    shifts = range(2 * reach + 1)
    return [[np.sum(pattern & padded[y : y + height, :, x : x + width]) for x in shifts] for y in shifts]


@pytest.mark.parametrize(
    ("shape", "reach"),
    [
        ((128, 1, 128), 16),
        ((64, 4, 64), 12),
        ((128, 2, 192), 3),
        ((4, 1, 4096), 9),
        ((64, 4, 64), 0),
        ((255, 1, 128), 32),
        ((1, 1, 64), 20),
    ],
)
@pytest.mark.parametrize("density", [0.2, 0.5, 1.0])
def test_counts_equal_the_obvious_ones(shape, reach, density):
    reference, *patterns = np.random.default_rng(0).random((3, *shape)) < density
    overlaps = shifted_overlaps(pack_patterns(np.array(patterns)), pack_patterns(reference), reach)
    np.testing.assert_array_equal(overlaps, [slow_overlaps(pattern, reference, reach) for pattern in patterns])


@pytest.mark.parametrize(
    ("patterns", "reference", "dtype", "reach"),
    [
        ((1, 64, 1, 2), (128, 1, 2), np.uint64, 4),
        ((1, 256, 1, 2), (256, 1, 2), np.uint64, 4),
        ((1, 128, 1, 2), (128, 1, 2), np.uint8, 4),
        ((1, 128, 1, 2), (128, 1, 2), np.uint64, 33),
        ((1, 128, 1, 2), (128, 1, 2), np.uint64, -1),
    ],
)
def test_input_that_would_read_out_of_bounds_is_refused(patterns, reference, dtype, reach):
    with pytest.raises(ValueError, match="expected"):
        shifted_overlaps(np.zeros(patterns, dtype), np.zeros(reference, dtype), reach)


def test_a_width_that_splits_a_word_is_refused():
    with pytest.raises(ValueError, match="multiple of 64"):
        pack_patterns(np.zeros((64, 100), bool))

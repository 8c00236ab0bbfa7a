import numba
import numpy as np
import pytest

from biostation.edge.kernels import tiles
from biostation.edge.kernels.compiler import checked


def test_rows_lanes_and_scalars_stretch_as_in_numpy():
    @numba.njit
    def mixed(values, out):
        row, lane = tiles.load(values, 8, 8), tiles.load_rows(values, 3, 8, 8, 1)
        tiles.store_rows(out, 0, 8, tiles.transposed(max(2 * tiles.load_rows(values, 0, 8, 8, 8) - row, lane) / 4))

    values, out = np.random.default_rng(0).standard_normal((2, 8, 8), np.float32)
    mixed(values, out)
    np.testing.assert_allclose(out.T, np.maximum(2 * values - values[1], values[:, 3:4]) / 4, rtol=1e-6)


def test_a_tile_past_the_end_is_caught_when_bounds_are_checked():
    @numba.njit(boundscheck=True)
    def copy(values, start):
        tiles.store(values, 0, tiles.load(values, start, 8))

    copy(np.zeros(16, np.float32), 8)
    with pytest.raises(IndexError):
        copy(np.zeros(16, np.float32), 9)


@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", [0, 40, 98])
def test_one_value_that_is_not_finite_is_refused_but_the_largest_floats_are_not(bad, place):
    values = np.resize(np.float32([1, -1]) * np.finfo(np.float32).max, 99)
    checked(values, 99)
    values[place] = bad
    with pytest.raises(ValueError, match="finite"):
        checked(values, 99)

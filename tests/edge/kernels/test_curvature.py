import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from biostation.edge.kernels.curvature import MARGIN_PX, RADIUS_PX, SIGMA_PX, valley_curvature


def slow_curvature(picture):
    blurred = gaussian_filter(picture, SIGMA_PX, radius=RADIUS_PX)
    valleys = np.zeros((2, *picture.shape))
    for y, x in np.ndindex(picture.shape[0] - 2, picture.shape[1] - 2):
        around = blurred[y : y + 3, x : x + 3]
        xy = (around[0, 0] - around[0, 2] - around[2, 0] + around[2, 2]) / 4
        values, vectors = np.linalg.eigh([[around[1] @ [1, -2, 1], xy], [xy, around[:, 1] @ [1, -2, 1]]])
        angle = np.arctan2(vectors[1, 1], vectors[0, 1])
        valleys[:, y + 1, x + 1] = max(values[1], 0) * np.array([np.cos(2 * angle), np.sin(2 * angle)])
    return valleys[:, MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]


@pytest.mark.parametrize("shape", [(13, 13), (30, 57), (61, 24)])
def test_curvature_equals_the_hessians_larger_eigenvalue(shape):
    picture = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_allclose(valley_curvature(picture), slow_curvature(picture), atol=1e-5)


def test_a_dark_line_is_a_valley_and_a_bright_one_is_not():
    picture = np.zeros((41, 41))
    picture[:, 20] = 1
    middle = (slice(None), 20 - MARGIN_PX, 20 - MARGIN_PX)
    assert valley_curvature(-picture)[middle][0] > 0.01
    np.testing.assert_allclose(valley_curvature(picture)[middle], 0, atol=1e-6)


def test_a_level_picture_has_no_valleys():
    np.testing.assert_allclose(valley_curvature(np.full((20, 20), 5.0)), 0, atol=1e-5)


@pytest.mark.parametrize("picture", [np.zeros((12, 40)), np.zeros(40), np.full((20, 20), np.nan)])
def test_bad_pictures_are_refused(picture):
    with pytest.raises(ValueError, match="expected"):
        valley_curvature(picture)

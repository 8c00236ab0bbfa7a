import cv2
import numpy as np
import pytest

from biostation.edge.kernels.height_maps import splat
from tests.edge.kernels.surface_oracles import slow_splat

UNMOVED = np.eye(3, 4)


@pytest.mark.parametrize("shape", [(2, 2), (9, 14), (20, 7)])
def test_agrees_with_the_oracle(shape):
    random = np.random.default_rng(0)
    points = random.normal(0, 15, (3, 700))
    pose = np.column_stack([cv2.Rodrigues(random.normal(size=3))[0], [2, -3, 5]])
    np.testing.assert_allclose(splat(points, pose, shape, 3.0), slow_splat(points, pose, shape, 3.0), atol=1e-3)


def test_a_point_hides_one_far_behind_it():
    assert splat(np.array([[0, 0], [0, 0], [-40, 7]]), UNMOVED, (3, 3), 1.0)[1, 1].tolist() == [7, 1]


def test_points_far_off_the_map_leave_no_mark():
    assert not splat(np.array([[1e30, -1e30, 0], [0, 0, 1e12], [1, 1, 1]]), UNMOVED, (5, 5), 1.0).any()


@pytest.mark.parametrize(
    ("points", "shape", "cell_mm"),
    [(np.full((3, 1), np.nan), (4, 4), 1), (np.ones((2, 5)), (4, 4), 1), (UNMOVED, (1, 4), 1), (UNMOVED, (4, 4), 0)],
)
def test_refuses_bad_arguments(points, shape, cell_mm):
    with pytest.raises(ValueError, match="expected"):
        splat(points, UNMOVED, shape, cell_mm)

import cv2
import numpy as np
import pytest

from biostation.edge.kernels.height_maps import EMPTY_MM
from biostation.edge.kernels.icp import align
from biostation.edge.modalities.face3d import generic
from tests.edge.kernels.surface_oracles import slow_align

PATCH, HEIGHTS, CELL_MM = generic.patch(4), generic.HEIGHTS_MM, generic.GRID.cell_mm
STARTS = np.array(
    [
        np.column_stack([cv2.Rodrigues(0.08 * move[:3])[0], 3 * move[3:]])
        for move in np.random.default_rng(0).normal(size=(4, 6))
    ]
)


def test_agrees_with_the_oracle():
    for start, pose, gaps in zip(STARTS, *align(PATCH, HEIGHTS, CELL_MM, STARTS, [10, 6, 4]), strict=True):
        slow_pose, slow_gaps = slow_align(PATCH, HEIGHTS, CELL_MM, start, [10, 6, 4])
        np.testing.assert_allclose(pose, slow_pose, atol=1e-3)
        np.testing.assert_allclose(gaps, slow_gaps, atol=1e-2)


def test_a_patch_returns_to_its_place_despite_a_hole():
    holed = np.where(generic.X > 25, EMPTY_MM, HEIGHTS)
    poses, _ = align(PATCH, holed, CELL_MM, STARTS, [10] * 12)
    assert np.abs(poses - np.eye(3, 4)).max() < 0.05


def test_a_patch_off_the_map_stays_where_it_is():
    start = np.column_stack([np.eye(3), [1e4, 0, 0]])[None]
    poses, gaps = align(PATCH, HEIGHTS, CELL_MM, start, [10])
    np.testing.assert_allclose(poses, start, atol=1e-2)
    assert gaps.max() < -1000


@pytest.mark.parametrize(
    ("patch", "heights", "tolerances"),
    [(PATCH[:6], HEIGHTS, [1]), (PATCH, HEIGHTS * np.nan, [1]), (PATCH, HEIGHTS[:1], [1]), (PATCH, HEIGHTS, [0])],
)
def test_refuses_bad_arguments(patch, heights, tolerances):
    with pytest.raises(ValueError, match="expected"):
        align(patch, heights, CELL_MM, STARTS, tolerances)

import cv2
import numpy as np
import pytest

from biostation.edge.kernels import local_histograms as histograms
from biostation.edge.kernels.local_histograms import hog_at, lbp_at

POINTS = np.array([(10, 10), (30.4, 21.6), (47, 33), (53, 40)])
CORNERS = [(2, 2), (22, 14), (39, 25), (45, 32)]


@pytest.fixture
def grey():
    return cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (50, 63), dtype=np.uint8), (0, 0), 0.8)


def slow_lbp(grey, left, top):
    counts = np.zeros(histograms.LBP_SIZE)
    patterns = [f"{code:08b}" for code in range(256)]
    uniform = [bits for bits in patterns if sum(bits[i] != bits[i - 1] for i in range(8)) <= 2]
    levels = grey.astype(np.float32)
    for y in range(top, top + 16):
        for x in range(left, left + 16):
            circle = [(x + 2 * np.cos(angle), y - 2 * np.sin(angle)) for angle in np.arange(7, -1, -1) * np.pi / 4]
            bits = "".join(str(int(cv2.getRectSubPix(levels, (1, 1), at)[0, 0] > grey[y, x] - 1e-3)) for at in circle)
            counts[uniform.index(bits) if bits in uniform else -1] += 1
    return counts


def test_hog_agrees_with_opencv(grey):
    peer = cv2.HOGDescriptor((16, 16), (16, 16), (8, 8), (8, 8), 12, 1, 8.0, _signedGradient=True)
    assert hog_at(grey, POINTS) == pytest.approx(peer.compute(grey, locations=CORNERS).reshape(4, -1), abs=2e-3)


def test_lbp_agrees_with_the_slow_version(grey):
    counts = (16 * lbp_at(grey, POINTS)) ** 2
    # The kernel's weights are rounded to 1024ths, which can tip a near tie.
    assert counts == pytest.approx(np.array([slow_lbp(grey, *corner) for corner in CORNERS]), abs=1.01)


def test_a_flat_picture_has_no_gradient_and_one_pattern():
    flat = np.full((20, 20), 255, np.uint8)
    assert not hog_at(flat, POINTS).any()
    assert (lbp_at(flat, POINTS).max(axis=1) == 1).all()


@pytest.mark.parametrize("describe", [hog_at, lbp_at])
def test_a_window_outside_the_picture_is_moved_in(grey, describe):
    assert (describe(grey, [(-1e9, -5), (1e9, 1e9)]) == describe(grey, POINTS[[0, 3]])).all()


@pytest.mark.parametrize("describe", [hog_at, lbp_at])
def test_bad_arguments_are_refused(grey, describe):
    for picture, points in [(grey[:19], POINTS), (grey / 255, POINTS), (grey, [(np.nan, 1)]), (grey, [1, 2])]:
        with pytest.raises(ValueError, match="expected"):
            describe(picture, points)

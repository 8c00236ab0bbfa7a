"""The vein kernels, on real hands."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from skimage.feature import hessian_matrix

from benchmarks.race import Race
from biostation.core.files.images import read_image
from biostation.edge.kernels import curvature, shift_search
from biostation.edge.kernels.curvature import FLAT, RADIUS_PX, SIGMA_PX, valley_curvature
from biostation.edge.kernels.shift_search import pack_patterns, shifted_overlaps
from biostation.edge.modalities.vein.pattern import Valleys, find_valleys, without_margin
from biostation.edge.modalities.vein.region import find_hand

REACH_PX = 16


def races(data: Path) -> Iterator[Race]:
    first, second = (find_hand(read_image(data / "vein" / "s001" / name)) for name in ("1-1.png", "2-1.png"))
    yield _shift_search(_veins(find_valleys(first)), _veins(find_valleys(second)))
    yield _curvature(np.log1p(first.levels))


def _veins(valleys: Valleys) -> np.ndarray:
    return valleys.curvature > np.percentile(valleys.curvature, 75)


def _shift_search(reference: np.ndarray, probe: np.ndarray) -> Race:
    """Our time includes packing the bits; the peer's input is padded and converted beforehand."""

    def ours() -> np.ndarray:
        return shifted_overlaps(pack_patterns(probe[None, :, None]), pack_patterns(reference[:, None]), REACH_PX)[0]

    def opencv(dtype: type):
        padded, window = np.pad(reference, REACH_PX).astype(dtype), probe.astype(dtype)
        return lambda: cv2.matchTemplate(padded, window, cv2.TM_CCORR)

    peers = {"OpenCV, 8-bit": opencv(np.uint8), "OpenCV, float": opencv(np.float32)}
    for peer in peers.values():
        np.testing.assert_array_equal(np.rint(peer()), ours())
    run_ends = np.count_nonzero(np.diff(probe, axis=0, prepend=False, append=False))
    operations = run_ends * (2 * REACH_PX + 1) ** 2 / 4
    return Race(
        "Vein shift search, 128 x 128, +-16",
        ours,
        peers,
        2.5,
        6,
        "the same count at every shift",
        [shift_search],
        operations,
    )


def _curvature(shade: np.ndarray) -> Race:
    def opencv() -> tuple[np.ndarray, np.ndarray]:
        return _valleys(*(without_margin(part) for part in _opencv_hessian(shade)))

    def scikit_image() -> tuple[np.ndarray, np.ndarray]:
        yy, xy, xx = map(without_margin, hessian_matrix(shade, SIGMA_PX, "nearest", use_gaussian_derivatives=False))
        return _valleys((xx + yy) / 2, (xx - yy) / 2, xy)

    ours = valley_curvature(shade)
    assert np.percentile(np.abs(ours - opencv()), 99.9) < 1e-3 * ours.max()
    assert np.corrcoef(ours.ravel(), np.ravel(scikit_image()))[0, 1] > 0.98
    agreement = (
        "OpenCV within 0.1% of the peak at 99.9% of pixels; scikit-image (wider differences) correlates over 0.98"
    )
    peers = {"OpenCV": opencv, "scikit-image": scikit_image}
    operations = shade.size * (4 * (2 * RADIUS_PX + 1) + 22)  # two blurs, then the eigenvalue
    return Race(
        "Vein curvature, 128 x 128", lambda: valley_curvature(shade), peers, 2, 4, agreement, [curvature], operations
    )


_DIFFERENCES = np.array(
    [
        [[0, 0.5, 0], [0.5, -2, 0.5], [0, 0.5, 0]],  # (xx + yy) / 2
        [[0, -0.5, 0], [0.5, 0, 0.5], [0, -0.5, 0]],  # (xx - yy) / 2
        [[0.25, 0, -0.25], [0, 0, 0], [-0.25, 0, 0.25]],  # xy
    ],
    np.float32,
)


def _opencv_hessian(shade: np.ndarray) -> list[np.ndarray]:
    """One blur and three small filters, which is quicker than three Gaussian derivatives."""
    blurred = cv2.GaussianBlur(shade, (2 * RADIUS_PX + 1,) * 2, SIGMA_PX)
    return [cv2.filter2D(blurred, -1, difference) for difference in _DIFFERENCES]


def _valleys(mean: np.ndarray, straight: np.ndarray, diagonal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = cv2.magnitude(straight, diagonal)
    spread += np.sqrt(FLAT)
    _, gain = cv2.threshold(cv2.divide(mean + spread, spread), 0, 0, cv2.THRESH_TOZERO)
    return gain * straight, gain * diagonal

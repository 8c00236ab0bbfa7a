"""The greatest curvature of a picture's brightness at each pixel, and its direction: high across a dark line."""

import math

import cv2
import numpy as np
from numba import uint64
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.compiler import checked, kernel

SIGMA_PX = 1.8
RADIUS_PX = 5
MARGIN_PX = RADIUS_PX + 1  # the blur, then the differences
FLAT = np.float32(1e-24)  # keeps the direction of a level spot from being 0 / 0

# A constant of the kernel, so that the loops over it unroll and the loops around them vectorise.
_TAPS = cv2.getGaussianKernel(2 * RADIUS_PX + 1, SIGMA_PX, cv2.CV_32F).ravel()


def valley_curvature(picture: ArrayLike) -> NDArray[np.float32]:
    """(2, height, width), less `MARGIN_PX` on each side: k cos 2a and k sin 2a.

    k is the larger eigenvalue of the blurred picture's Hessian, or 0 if that is negative, and a is the angle of its
    eigenvector from the x axis toward y. The angle is doubled because a line has no front or back.
    """
    pixels = checked(picture, None, None)
    height, width = pixels.shape
    if min(height, width) <= 2 * MARGIN_PX:
        raise ValueError(f"expected more than {2 * MARGIN_PX} pixels a side, got {pixels.shape}")
    valleys = np.empty((2, height - 2 * MARGIN_PX, width), np.float32)
    _valleys(pixels, valleys)
    return valleys[..., : -2 * MARGIN_PX]


@kernel
def _blurred(pixels: NDArray[np.float32], stride: int) -> NDArray[np.float32]:
    """Along one axis of a flattened picture, in one long loop. What wraps around a row's end lands in the margin."""
    blurred = np.empty(len(pixels) - 2 * RADIUS_PX * stride, np.float32)
    for i in range(len(blurred)):
        total = np.float32(0)
        for tap in range(2 * RADIUS_PX + 1):
            total += _TAPS[tap] * pixels[uint64(i + tap * stride)]
        blurred[i] = total
    return blurred


@kernel
def _valleys(pixels: NDArray[np.float32], valleys: NDArray[np.float32]) -> None:
    half, width = np.float32(0.5), pixels.shape[1]
    blurred, cosine, sine = _blurred(_blurred(pixels.ravel(), width), 1), valleys[0].ravel(), valleys[1].ravel()
    above, level, below = blurred, blurred[width:], blurred[2 * width :]
    for x in range(len(below) - 2):
        across, down = level[x] + level[x + 2], above[x + 1] + below[x + 1]
        mean = half * (across + down) - level[x + 1] - level[x + 1]
        straight = half * (across - down)
        diagonal = half * half * (above[x] - above[x + 2] - below[x] + below[x + 2])
        spread = np.float32(math.sqrt(straight * straight + diagonal * diagonal + FLAT))
        gain = max(mean / spread + np.float32(1), np.float32(0))  # the eigenvalue, mean + spread, over spread
        cosine[x] = gain * straight
        sine[x] = gain * diagonal

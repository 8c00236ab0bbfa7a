"""Finds the finger in a frame and scales it to the working ridge period, whatever the sensor's resolution."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.errors import TryAgain
from biostation.core.samples import Floats, Image, Integers
from biostation.edge.kernels.ridge_phase import PERIOD_PX
from biostation.edge.modalities.fingerprint.quality import no_finger

SIDE_PX = (48, 2500)
FEWEST_RIDGES, MOST_RIDGES = 6, 150  # across the picture; a rolled thumb has about 80
BLOCK_PX = 16
SPECTRUM_PX = 192
CANDIDATE_PERIODS_PX = np.geomspace(3.3, 28, 100)  # fine ridges at 250 dpi to coarse ones at 1000 dpi


@dataclass(frozen=True, eq=False, repr=False)
class Scaled:
    pixels: Floats
    corner_px: tuple[int, int]  # x and y in the frame
    period_px: float  # in the frame's pixels


def scale_to_period(image: Image) -> Scaled:
    if not all(SIDE_PX[0] <= side <= SIDE_PX[1] for side in image.pixels.shape[:2]):
        cause = f"The picture's sides are not between {SIDE_PX[0]} and {SIDE_PX[1]} pixels"
        raise TryAgain(cause, "Use a scan of one fingertip at 250 to 1000 dpi.")
    grey = image.pixels if image.pixels.ndim == 2 else cv2.cvtColor(image.pixels, cv2.COLOR_BGR2GRAY)
    left, top, width, height = _textured_box(np.asarray(grey))
    pixels = grey[top : top + height, left : left + width].astype(np.float32)
    period_px = _ridge_period(pixels)
    if not all(FEWEST_RIDGES <= side / period_px <= MOST_RIDGES for side in pixels.shape):
        raise no_finger()
    zoom = PERIOD_PX / period_px
    if zoom < 0.5:  # plain interpolation would alias
        cv2.GaussianBlur(pixels, (0, 0), 0.4 / zoom, dst=pixels)
    scaled = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR if zoom < 1 else cv2.INTER_CUBIC)
    rows, columns = (side - side % round(PERIOD_PX) for side in scaled.shape)  # whole cells of the field
    return Scaled(np.asarray(scaled[:rows, :columns], np.float32), (left, top), period_px)


def _textured_box(grey: NDArray[np.uint8]) -> tuple[int, int, int, int]:
    """Left, top, width and height of all that is not flat background."""
    sparse = np.ascontiguousarray(grey[::2, ::2])
    detail, block = cv2.absdiff(sparse, cv2.blur(sparse, (5, 5))), BLOCK_PX // 2
    blocks = cv2.blur(detail, (block, block))[block // 2 :: block, block // 2 :: block]
    textured = cv2.medianBlur((blocks > blocks.max() // 10).astype(np.uint8), 3)
    left, top, width, height = (BLOCK_PX * at for at in cv2.boundingRect(cv2.dilate(textured, np.ones((3, 3)))))
    if min(width, height) < SIDE_PX[0]:
        raise no_finger()
    return left, top, width, height


def _ridge_period(pixels: Floats) -> float:
    """The ring that holds most power in the spectrum of the picture's middle."""
    top, left = (max(side - SPECTRUM_PX, 0) // 2 for side in pixels.shape)
    middle = pixels[top : top + SPECTRUM_PX, left : left + SPECTRUM_PX]
    tapered = np.zeros((SPECTRUM_PX, SPECTRUM_PX), np.float32)
    taper = np.outer(*(np.hanning(side).astype(np.float32) ** 0.5 for side in middle.shape))
    tapered[: middle.shape[0], : middle.shape[1]] = (middle - middle.mean()) * taper
    spectrum = cv2.dft(tapered, flags=cv2.DFT_COMPLEX_OUTPUT)[: SPECTRUM_PX // 2]
    ring, bands = _rings()
    power = np.bincount(ring, (spectrum[..., 0] ** 2 + spectrum[..., 1] ** 2).ravel())
    return float(CANDIDATE_PERIODS_PX[np.argmax(bands @ power)])


@cache
def _rings() -> tuple[Integers, Floats]:
    """The ring of each frequency in half a spectrum, and each candidate period's weights on the rings."""
    cycles = np.fft.fftfreq(SPECTRUM_PX, 1 / SPECTRUM_PX)
    ring = np.rint(np.hypot(cycles[: SPECTRUM_PX // 2, None], cycles)).astype(np.intp).ravel()
    mismatch = np.log(np.arange(ring.max() + 1).clip(min=0.1) * CANDIDATE_PERIODS_PX[:, None] / SPECTRUM_PX)
    return ring, np.exp(-((mismatch / math.log(1.2)) ** 2) / 2) / np.sqrt(CANDIDATE_PERIODS_PX[:, None])

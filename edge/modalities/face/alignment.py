"""Brings a face to one size and position, from five landmarks: the eyes, the nose tip and the corners of the mouth."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats

Pixels: TypeAlias = NDArray[np.uint8]

SIDE_PX = 112
# Where SFace expects the landmarks, as (x, y) and from the picture's left to its right. Every matcher uses this frame.
LANDMARKS_PX = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]])
MIRRORED_ORDER = [1, 0, 2, 4, 3]
MOST_TAPS = 4  # each way, for one pixel of a shrunk picture; more would cost time and remove no further noise


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY))


def to_colour(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR))


def resized(pixels: Pixels, scale: float) -> Pixels:
    """Takes time in proportion to the result, however large the picture."""
    width, height = (max(1, round(scale * length)) for length in pixels.shape[1::-1])
    taps = min(MOST_TAPS, math.ceil(1 / scale))
    sampled = cv2.resize(pixels, (taps * width, taps * height), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(sampled, (width, height), interpolation=cv2.INTER_AREA))


def similarity(source: Floats, target: Floats) -> Floats:
    """The 2 x 3 matrix of the turn, scaling and shift that best lays one set of points on the other."""
    start, end = source @ (1, 1j), target @ (1, 1j)
    start_centre, end_centre = start.sum() / len(start), end.sum() / len(end)
    spread = start - start_centre
    turn = np.vdot(spread, end - end_centre) / np.vdot(spread, spread)
    shift = end_centre - turn * start_centre
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def moved(points: Floats, matrix: Floats) -> Floats:
    return points @ matrix[:, :2].T + matrix[:, 2]


def moved_back(points: Floats, matrix: Floats) -> Floats:
    return moved(points, np.asarray(cv2.invertAffineTransform(matrix)))


def scale_of(matrix: Floats) -> float:
    return math.hypot(matrix[0, 0], matrix[0, 1])


def close_up(
    pixels: Pixels, landmarks: Floats, side_px: int = SIDE_PX, face_px: int = SIDE_PX
) -> tuple[Pixels, Floats]:
    """A square view with the aligned frame in its middle, `face_px` wide, and the matrix from the picture to it."""
    matrix = similarity(landmarks, LANDMARKS_PX * (face_px / SIDE_PX) + (side_px - face_px) / 2)
    taps = min(MOST_TAPS, max(1, round(1 / scale_of(matrix))))
    finer = taps * matrix
    finer[:, 2] += (taps - 1) / 2
    sampled = cv2.warpAffine(pixels, finer, (taps * side_px,) * 2, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(sampled, (side_px, side_px), interpolation=cv2.INTER_AREA)), matrix


def mirrored(pixels: Pixels, landmarks: Floats) -> tuple[Pixels, Floats]:
    return np.asarray(cv2.flip(pixels, 1)), landmarks[MIRRORED_ORDER] * (-1, 1) + (pixels.shape[1] - 1, 0)


@dataclass(frozen=True, eq=False, repr=False)
class AlignedFace:
    pixels: Pixels  # SIDE_PX each way, grey or colour as the picture was
    landmarks: Floats  # in `pixels`
    size_px: float  # the width of this frame in the picture
    inset: float  # from the outermost landmark to the picture's border, as a share of that width


def align(pixels: Pixels, landmarks: Floats) -> AlignedFace:
    view, matrix = close_up(pixels, landmarks)
    size_px = SIDE_PX / scale_of(matrix)
    inset_px = min(landmarks.min(), (pixels.shape[1::-1] - landmarks).min())
    return AlignedFace(view, moved(landmarks, matrix), size_px, float(inset_px) / size_px)

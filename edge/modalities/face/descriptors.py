"""The two hand-made descriptions of a face. Each is a row of numbers for each part of the face.

A part is averaged with its twin on the other side, seen in a mirror. That evens out side light and a turned head, and
a camera that mirrors its picture makes no difference.
"""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from biostation.core.samples import Floats
from biostation.edge.kernels.gabor_bank import GaborBank
from biostation.edge.kernels.local_histograms import hog_at, lbp_at
from biostation.edge.modalities.face.alignment import AlignedFace, Pixels, mirrored, resized, to_grey
from biostation.edge.modalities.face.embedding import unit
from biostation.edge.modalities.face.shape import LEFT_AND_MIDLINE, fitted_shape

HISTOGRAM_SCALE = 0.75  # a window then spans 0.6 of the distance between the eyes
HISTOGRAM_BORDER_PX = 6

GABOR_SIDE_PX = 64
GABOR_CROP = np.s_[10:110, 6:106]  # of the aligned frame
GABOR_WAVELENGTHS_PX = (3, 6)
GABOR_ANGLES_DEG = (15, 30, 45, 60, 75, 90, 120)
GABOR_CELLS = 16  # each way; a part is 3 x 3 cells
GABOR_PART_ROWS = (0, 2, 4, 6, 8, 10, 12, 13)
GABOR_PART_COLUMNS = (0, 2, 4, 6)
LIGHT_SIGMA_PX = 4
DARK_LEVEL = 10  # added before the logarithm, which would otherwise magnify the noise in shadows


def hog_lbp(face: AlignedFace) -> Floats:
    """HOG and LBP at the 77 points: 33 pairs and 11 on the midline."""
    sides = []
    for grey, landmarks in _both_sides(face):
        view, points = histogram_view(grey, landmarks)
        sides.append(np.hstack([hog_at(view, points[LEFT_AND_MIDLINE]), lbp_at(view, points[LEFT_AND_MIDLINE])]))
    return np.asarray((sides[0] + sides[1]) / 2)


def histogram_view(grey: Pixels, landmarks: Floats) -> tuple[Pixels, Floats]:
    """An aligned face at the scale of the histograms, and the 77 points in it."""
    view = np.pad(resized(grey, HISTOGRAM_SCALE), HISTOGRAM_BORDER_PX, mode="edge")
    return view, fitted_shape(landmarks) * HISTOGRAM_SCALE + HISTOGRAM_BORDER_PX


def gabor(face: AlignedFace) -> Floats:
    sides = []
    for grey, _ in _both_sides(face):
        strengths = np.sqrt(gabor_bank().magnitudes(gabor_view(grey)))
        rows = strengths.reshape(-1, strengths.shape[2])
        cells = cv2.resize(rows, (GABOR_CELLS, len(strengths) * GABOR_CELLS), interpolation=cv2.INTER_AREA)
        windows = sliding_window_view(
            np.asarray(cells, np.float32).reshape(-1, GABOR_CELLS, GABOR_CELLS), (3, 3), axis=(1, 2)
        )
        parts = np.moveaxis(windows, 0, 2)[np.ix_(GABOR_PART_ROWS, GABOR_PART_COLUMNS)]
        sides.append(unit(parts.reshape(len(GABOR_PART_ROWS) * len(GABOR_PART_COLUMNS), -1)))
    return np.asarray((sides[0] + sides[1]) / 2)


def gabor_view(grey: Pixels) -> Floats:
    """The middle of an aligned face, without the slow changes that light makes."""
    crop = grey[GABOR_CROP]
    levels = np.log(resized(crop, GABOR_SIDE_PX / len(crop)) + np.float32(DARK_LEVEL))
    return np.asarray(levels - cv2.GaussianBlur(levels, (0, 0), LIGHT_SIGMA_PX))


@cache
def gabor_bank() -> GaborBank:
    return GaborBank(GABOR_SIDE_PX, GABOR_WAVELENGTHS_PX, GABOR_ANGLES_DEG)


def _both_sides(face: AlignedFace) -> list[tuple[Pixels, Floats]]:
    grey = to_grey(face.pixels)
    return [(grey, face.landmarks), mirrored(grey, face.landmarks)]

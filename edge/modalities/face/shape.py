"""The 77 points of a face. They are not detected one by one: a canonical shape is bent to meet the five landmarks."""

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.modalities.face.alignment import LANDMARKS_PX, SIDE_PX

BEND_SIGMA_PX = 16  # how far a landmark's pull reaches

# In the aligned frame. The right half mirrors the left.
_LEFT_HALF = {
    "outline": [(38, 10), (24, 20), (17, 35), (15, 50), (16, 65), (19, 80), (26, 94), (39, 105)],
    "forehead": [(42, 25), (31, 30)],
    "brow": [(26, 42), (33, 39), (40, 38), (48, 41)],
    "eye": [(29, 52), (38, 47), (47, 52), (38, 56), (38, 52)],
    "cheek": [(27, 63), (37, 66), (28, 76), (36, 80)],
    "nose": [(48, 61), (44, 72), (49, 77)],
    "mouth": [(34, 91), (42, 92), (48, 87), (48, 97)],
    "chin": [(39, 100), (48, 105), (44, 82)],
}
_MIDLINE_Y = (8, 19, 30, 42, 52, 62, 72, 80, 88, 96, 105)

_left = np.concatenate(list(_LEFT_HALF.values()))
CANONICAL_PX = np.vstack([_left, _left * (-1, 1) + (SIDE_PX, 0), [(SIDE_PX / 2, y) for y in _MIDLINE_Y]])
LEFT_AND_MIDLINE = np.r_[: len(_left), 2 * len(_left) : len(CANONICAL_PX)]


def _pull(points: Floats) -> Floats:
    distances = np.linalg.norm(points[:, None] - LANDMARKS_PX, axis=2)
    return np.asarray(np.exp(-0.5 * (distances / BEND_SIGMA_PX) ** 2))


_BEND = _pull(CANONICAL_PX) @ np.linalg.inv(_pull(LANDMARKS_PX))


def fitted_shape(aligned_landmarks: Floats) -> Floats:
    return np.asarray(CANONICAL_PX + _BEND @ (aligned_landmarks - LANDMARKS_PX))

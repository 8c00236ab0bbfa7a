"""Nobody's face: a few smooth shapes of average adult size. Its axes are those in which all faces are compared.

The origin is at the tip of the nose; x runs across, y down and z forward. All figures are millimetres.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.modalities.face3d.grid import Grid

GRID = Grid((81, 65), cell_mm=2.5, blur_mm=1.6)
X, Y = GRID.position_mm


def oval(half_width: float, half_height: float, middle_y: float) -> NDArray[np.bool_]:
    return np.asarray(np.hypot(X / half_width, (Y - middle_y) / half_height) < 1)


def _bump(x: float, y: float, width: float, height: float) -> Floats:
    return np.asarray(np.exp(-0.5 * (((X - x) / width) ** 2 + ((Y - y) / height) ** 2)))


_DOME = -23 - X**2 / 203 - 28 * (X / 70) ** 4 - (Y + 10) ** 2 / 341
_NOSE = 28 * _bump(0, -11.5, 7.4, 18) + 9 * _bump(0, -1, 9, 5.6)
_EYES = -11 * (_bump(-16.5, -22, 35, 14.6) + _bump(16.5, -22, 35, 14.6))
_MOUTH_AND_CHIN = 23 * _bump(0, 64, 22, 24)

HEIGHTS_MM = _DOME + _NOSE + _EYES + _MOUTH_AND_CHIN
INNER_FACE = oval(56, 62, -12)  # brows to mouth: what any face has in view, whatever its hair or beard
MOBILITY = _bump(0, 35, 40, 25)  # how much an expression moves each cell: 1 at the lips
NORMALS = GRID.normals(np.asarray(cv2.GaussianBlur(HEIGHTS_MM, (0, 0), 2), np.float32))  # smooth enough to suit anyone


def patch(step: int) -> Floats:
    """Every `step`th cell of the inner face, symmetric about the nose, which weighs most."""
    kept = np.zeros(GRID.shape, bool)
    kept[::step, GRID.shape[1] // 2 % step :: step] = True
    return GRID.patch(HEIGHTS_MM, kept * INNER_FACE * (1 + 3 * _bump(0, -10, 18, 28)))

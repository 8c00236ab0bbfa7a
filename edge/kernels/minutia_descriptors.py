"""Describes each minutia by what lies round it: the ridge flow, and the other minutiae as in a cylinder code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel

X, Y, COS, SIN, RELIABILITY = range(5)  # the rows of `Print.points`
FLOW_COS, FLOW_SIN, LOG_PERIOD, CLARITY = range(4)  # the layers of `Print.field`; the flow's angle is doubled
FIELD_UNIT = np.float32(1 / 127)

SIDE = 6  # sites along each side of a descriptor
SPACING = 2.2  # ridge periods between sites
FLOW_BAR = 0.9  # the cosine at which two flows count neither for nor against
NEIGHBOUR_REWARD, STRAY_COST = 2.0, 0.5

_SITES = SIDE * SIDE
# A site holds the flow (2 values), how well the skin is seen there, its neighbours' direction (2) and their mass.
_LIKENESS = np.diag(np.array([1, 1, -FLOW_BAR, NEIGHBOUR_REWARD, NEIGHBOUR_REWARD, 0], np.float32))
_LIKENESS[2, 5] = _LIKENESS[5, 2] = -STRAY_COST  # a neighbour counts against only where the other print sees skin


class Print(NamedTuple):
    """Lengths are in ridge periods from the corner of the field, with y down."""

    points: Floats  # (5, minutiae)
    field: NDArray[np.int8]  # (rows, columns, 4) in FIELD_UNIT; the period is measured in cells
    cell: float  # the side of a cell of the field


def checked_print(points: Floats, field: NDArray[np.int8], cell: float) -> Print:
    """A print from points that are measured in cells."""
    if field.dtype != np.int8 or field.ndim != 3 or field.shape[2] != 4 or not 0 < cell < math.inf:
        raise ValueError(f"expected an int8 field of four layers and a positive cell, got {field.shape} and {cell}")
    scaled = checked(points, 5, None).copy()
    scaled[:COS] *= cell
    return Print(scaled, np.ascontiguousarray(field), float(cell))


def describe(finger: Print) -> Floats:
    """One row a minutia, the same however the print is turned or shifted."""
    descriptors = np.zeros((finger.points.shape[1], 6, _SITES), np.float32)
    _describe(*finger, descriptors)
    return descriptors.reshape(len(descriptors), -1)


def as_queries(descriptors: Floats) -> Floats:
    """Columns whose product with another print's descriptors is the likeness of each pair of minutiae."""
    return (_LIKENESS @ descriptors.reshape(-1, 6, _SITES)).reshape(descriptors.shape).T


@kernel
def _describe(points: Floats, field: NDArray[np.int8], cell: float, out: Floats) -> None:
    middle = (SIDE - 1) / 2
    for i in range(points.shape[1]):
        x, y, cos, sin = points[X, i], points[Y, i], points[COS, i], points[SIN, i]
        cos2, sin2 = (cos * cos - sin * sin) * FIELD_UNIT, 2 * cos * sin * FIELD_UNIT
        for site in range(_SITES):
            ahead, aside = (site // SIDE - middle) * SPACING, (site % SIDE - middle) * SPACING
            column, row = (x + ahead * cos - aside * sin) / cell, (y + ahead * sin + aside * cos) / cell
            if 0 <= row < field.shape[0] and 0 <= column < field.shape[1]:
                r, c = int(row), int(column)
                seen = np.sqrt(np.float32(max(field[r, c, CLARITY], 0)) * FIELD_UNIT)
                out[i, 0, site] = seen * (field[r, c, FLOW_COS] * cos2 + field[r, c, FLOW_SIN] * sin2)
                out[i, 1, site] = seen * (field[r, c, FLOW_SIN] * cos2 - field[r, c, FLOW_COS] * sin2)
                out[i, 2, site] = seen
        for j in range(points.shape[1]):
            dx, dy = points[X, j] - x, points[Y, j] - y
            ahead, aside = (dx * cos + dy * sin) / SPACING, (dy * cos - dx * sin) / SPACING
            if max(abs(ahead), abs(aside)) >= middle + 1 or j == i:
                continue
            ahead, aside = ahead + middle, aside + middle
            turn_cos = points[COS, j] * cos + points[SIN, j] * sin
            turn_sin = points[SIN, j] * cos - points[COS, j] * sin
            for r in range(max(int(ahead + 1) - 1, 0), min(int(ahead + 2), SIDE)):
                for c in range(max(int(aside + 1) - 1, 0), min(int(aside + 2), SIDE)):
                    mass = (1 - abs(ahead - r)) * (1 - abs(aside - c)) * points[RELIABILITY, j]
                    share = np.sqrt(np.float32(max(mass, 0)))
                    out[i, 3, r * SIDE + c] += share * turn_cos
                    out[i, 4, r * SIDE + c] += share * turn_sin
                    out[i, 5, r * SIDE + c] += mass

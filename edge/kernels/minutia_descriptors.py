"""Describes each minutia by what lies round it: the ridge flow, and the other minutiae as in a cylinder code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.tiles import converted, dot, load, store

X, Y, COS, SIN, RELIABILITY = range(5)  # the rows of `Print.points`
FLOW_COS, FLOW_SIN, LOG_PERIOD, CLARITY = range(4)  # the layers of `Print.field`; the flow's angle is doubled
FIELD_UNIT = np.float32(1 / 127)

SIDE = 6  # sites along each side of a descriptor
SPACING = 2.2  # ridge periods between sites
FLOW_BAR = 0.9  # the cosine at which two flows count neither for nor against
NEIGHBOUR_REWARD, STRAY_COST = 2.0, 0.5
PACKED_UNIT = np.float32(1 / 32)

_SITES = SIDE * SIDE
_MOST_WEIGHT = 2**15 - 1
_LENGTH = 6 * _SITES
_PADDED = _LENGTH + -_LENGTH % 16  # to whole vectors
_AHEAD, _ASIDE = ((np.indices((SIDE, SIDE)).reshape(2, -1) - (SIDE - 1) / 2) * SPACING).astype(np.float32)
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
    return Print(_scaled(checked(points, 5, None), float(cell)), np.ascontiguousarray(field), float(cell))


def describe(finger: Print) -> Floats:
    """One row a minutia, the same however the print is turned or shifted."""
    descriptors = np.zeros((finger.points.shape[1], 6, _SITES), np.float32)
    _sample_flow(*finger, descriptors)
    _spread_neighbours(finger.points, descriptors)
    return descriptors.reshape(len(descriptors), -1)


def packed(descriptors: Floats) -> NDArray[np.int8]:
    """In PACKED_UNIT, for storing. Only the order of likenesses matters, so the unit need not be undone."""
    return np.asarray(np.rint(descriptors / PACKED_UNIT).clip(-127, 127), dtype=np.int8)


class Queries:
    """A probe's descriptors, ready to meet many stored ones. In 16 bits, a vector holds twice as many products."""

    def __init__(self, descriptors: Floats) -> None:
        weights = (_LIKENESS @ descriptors.reshape(-1, 6, _SITES)).reshape(-1, _LENGTH)
        self._weights = np.zeros((len(weights), _PADDED), np.int16)
        self._weights[:, :_LENGTH] = weights * (_MOST_WEIGHT / (np.abs(weights).max() + 1))

    def likeness(self, stored: NDArray[np.int8]) -> Floats:
        """(stored minutiae, the probe's), from `packed` descriptors and in a unit of no meaning."""
        if stored.dtype != np.int8 or stored.shape[1:] != (_LENGTH,):
            raise ValueError(f"expected packed descriptors, got {stored.dtype} of shape {stored.shape}")
        return _products(np.ascontiguousarray(stored), self._weights)


@kernel
def _scaled(points: Floats, cell: float) -> Floats:
    scaled = np.empty(points.shape, np.float32)
    for row in range(len(points)):
        for i in range(points.shape[1]):
            scaled[row, i] = points[row, i] * np.float32(cell if row < COS else 1)
    return scaled


@kernel
def _products(stored: NDArray[np.int8], weights: NDArray[np.int16]) -> Floats:
    products, widened = np.empty((len(stored), len(weights)), np.float32), np.zeros(_PADDED, np.int16)
    for i in range(len(stored)):
        store(widened, 0, converted(load(stored, i * _LENGTH, _LENGTH), np.int16))
        for j in range(len(weights)):
            products[i, j] = dot(load(widened, 0, _PADDED), load(weights, j * _PADDED, _PADDED))
    return products


@kernel
def _sample_flow(points: Floats, field: NDArray[np.int8], cell: float, out: Floats) -> None:
    cells = np.float32(1 / cell)
    for i in range(points.shape[1]):
        x, y, cos, sin = points[X, i], points[Y, i], points[COS, i], points[SIN, i]
        cos2, sin2 = (cos * cos - sin * sin) * FIELD_UNIT, (cos + cos) * sin * FIELD_UNIT
        for site in range(_SITES):
            column = (x + _AHEAD[site] * cos - _ASIDE[site] * sin) * cells
            row = (y + _AHEAD[site] * sin + _ASIDE[site] * cos) * cells
            if 0 <= row < field.shape[0] and 0 <= column < field.shape[1]:
                r, c = np.uint32(row), np.uint32(column)  # unsigned indices skip the test for wrapping round
                seen = np.sqrt(np.float32(max(field[r, c, CLARITY], 0)) * FIELD_UNIT)
                out[i, 0, site] = seen * (field[r, c, FLOW_COS] * cos2 + field[r, c, FLOW_SIN] * sin2)
                out[i, 1, site] = seen * (field[r, c, FLOW_SIN] * cos2 - field[r, c, FLOW_COS] * sin2)
                out[i, 2, site] = seen


@kernel
def _spread_neighbours(points: Floats, out: Floats) -> None:
    """Shares each neighbour among the four sites round it."""
    one, middle, sites = np.float32(1), np.float32((SIDE - 1) / 2), np.float32(1 / SPACING)
    for i in range(points.shape[1]):
        x, y, cos, sin = points[X, i], points[Y, i], points[COS, i], points[SIN, i]
        for j in range(points.shape[1]):
            dx, dy = (points[X, j] - x) * sites, (points[Y, j] - y) * sites
            ahead, aside = dx * cos + dy * sin, dy * cos - dx * sin
            if max(abs(ahead), abs(aside)) >= middle + one or j == i:
                continue
            ahead, aside = ahead + middle, aside + middle
            turn_cos = points[COS, j] * cos + points[SIN, j] * sin
            turn_sin = points[SIN, j] * cos - points[COS, j] * sin
            for corner in range(4):
                r, c = np.floor(ahead) + np.float32(corner // 2), np.floor(aside) + np.float32(corner % 2)
                if 0 <= r < SIDE and 0 <= c < SIDE:
                    mass = (one - abs(ahead - r)) * (one - abs(aside - c)) * points[RELIABILITY, j]
                    share, site = np.sqrt(abs(mass)), np.uint32(r * SIDE + c)
                    out[i, 3, site] += share * turn_cos
                    out[i, 4, site] += share * turn_sin
                    out[i, 5, site] += mass

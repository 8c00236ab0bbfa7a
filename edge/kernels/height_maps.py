"""Turns a cloud of points into a height map, as seen from any direction.

A map is centred on the origin: x runs along its rows, y down its columns and z toward the viewer. A pose is a (3, 4)
matrix, a rotation beside a shift, that takes points into the map's axes.
"""

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.tiles import load, store

EMPTY_MM = -30_000.0  # the height of a cell where nothing was seen; so low that it spoils any interpolation with it
LAYER_MM = 15.0  # a point further than this behind the front of its cell is hidden
LONGEST_SIDE = 2048  # cells are numbered in float32, which is exact up to 2 ** 24

_HEIGHT, _WEIGHT = np.eye(2, dtype=np.float32)


def splat(points_mm: Floats, pose: Floats, shape: tuple[int, int], cell_mm: float) -> NDArray[np.float32]:
    """(rows, columns, 2): each cell's sum of weighted heights, and of weights, from the points (3, n) in view.

    A point shares a weight of 1 among the four cells around it. Sums can be blurred or added before they are divided.
    """
    check_map(shape, cell_mm)
    sums = np.zeros((*shape, 2), np.float32)
    _splat(checked(points_mm, 3, None), checked(pose, 3, 4), np.float32(1 / cell_mm), sums)
    return sums


def check_map(shape: tuple[int, ...], cell_mm: float) -> None:
    if not (min(shape) >= 2 and max(shape) <= LONGEST_SIDE and cell_mm > 0):
        raise ValueError(f"expected sides of 2 to {LONGEST_SIDE} cells and a positive cell, got {shape} and {cell_mm}")


@kernel
def _splat(
    points: NDArray[np.float32], pose: NDArray[np.float32], cells_per_mm: np.float32, sums: NDArray[np.float32]
) -> None:
    rows, columns, _ = sums.shape
    count = points.shape[1]
    last_column, last_row = np.float32(columns - 1), np.float32(rows - 1)
    outside = rows * columns
    cell = np.empty(count, np.uint32)
    right, down, height = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    a, b, c, shift_x = pose[0, 0], pose[0, 1], pose[0, 2], pose[0, 3]
    d, e, f, shift_y = pose[1, 0], pose[1, 1], pose[1, 2], pose[1, 3]
    g, h, k, shift_z = pose[2, 0], pose[2, 1], pose[2, 2], pose[2, 3]
    for i in range(count):
        x, y, z = points[0, i], points[1, i], points[2, i]
        u = (a * x + b * y + c * z + shift_x) * cells_per_mm + last_column * np.float32(0.5)
        v = (d * x + e * y + f * z + shift_y) * cells_per_mm + last_row * np.float32(0.5)
        inside = (u >= 0) & (u < last_column) & (v >= 0) & (v < last_row)
        left, top = np.floor(u), np.floor(v)
        cell[i] = np.int32(top * np.float32(columns) + left if inside else np.float32(outside))
        right[i], down[i], height[i] = u - left, v - top, g * x + h * y + k * z + shift_z

    front = np.full(outside + 1, EMPTY_MM, np.float32)
    for i in range(count):
        front[cell[i]] = max(front[cell[i]], height[i])

    for i in range(count):
        above, z = cell[i], height[i]
        if above == outside or z < front[above] - np.float32(LAYER_MM):
            continue
        whole = load(_HEIGHT, 0, 2) * z + load(_WEIGHT, 0, 2)  # the two travel together, which halves the indexing
        lower = whole * down[i]
        for place, share in ((2 * above, whole - lower), (2 * (above + columns), lower)):
            store(sums, place, load(sums, place, 2) + share - share * right[i])
            store(sums, place + 2, load(sums, place + 2, 2) + share * right[i])

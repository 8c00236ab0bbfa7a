"""Lays a patch of surface on a height map by iterative closest points (ICP), from many starting poses.

A point's partner is the map's point straight above or below it, and their distance is taken along the point's normal.
Maps and poses are as in `height_maps`.
"""

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.height_maps import check_map
from biostation.edge.kernels.tiles import load, load_rows, store, store_rows

Array = NDArray[np.float32]

LANES = 8
OFF_MAP_MM = -30_000.0
TURN_DAMPING_MM2, SHIFT_DAMPING = 2.0, 0.002  # for each unit of weight; they hold still what the surfaces leave free


def align(
    patch: Floats, heights_mm: Floats, cell_mm: float, starts: Floats, tolerances_mm: Floats
) -> tuple[Array, Array]:
    """The poses (starts, 3, 4) that were reached, and the map's height over each point (starts, n) in those poses.

    The patch's rows are x, y, z, a unit normal and a weight. One step is taken for each tolerance: the distance at
    which a point's pull is down to a quarter. Points count for less as they turn away from the viewer.
    """
    points, heights = checked(patch, 7, None), checked(heights_mm, None, None)
    poses, tolerances = checked(starts, None, 3, 4).copy(), checked(tolerances_mm, None)
    check_map(heights.shape, cell_mm)
    if tolerances.min() <= 0:
        raise ValueError("expected positive tolerances")
    count = points.shape[1]
    padded = np.zeros((7, count + -count % LANES), np.float32)  # weightless points cost less than a loop's remainder
    padded[:, :count] = points
    gaps = np.empty((len(poses), padded.shape[1]), np.float32)
    _align(padded, heights, np.float32(1 / cell_mm), tolerances, poses, gaps)
    return poses, gaps[:, :count]


@kernel
def _align(
    patch: Array, heights: Array, cells_per_mm: np.float32, tolerances: Array, poses: Array, gaps: Array
) -> None:
    count = patch.shape[1]
    cell, fractions = np.empty(count, np.uint32), np.empty((2, count), np.float32)
    pulls, system = np.empty((2, count), np.float32), np.zeros((6, LANES), np.float32)
    # How a small turn and shift, in the patch's own axes, moves each point along its normal. No pose changes this.
    levers = np.empty((6, count), np.float32)
    for axis in range(3):
        second, third = (axis + 1) % 3, (axis + 2) % 3
        for i in range(count):
            levers[axis, i] = patch[second, i] * patch[3 + third, i] - patch[third, i] * patch[3 + second, i]
            levers[3 + axis, i] = patch[3 + axis, i]
    for start in range(len(poses)):
        pose, gap = poses[start], gaps[start]
        for step in range(len(tolerances) + 1):
            _measure_gaps(patch, pose, heights, cells_per_mm, cell, fractions, gap)
            if step < len(tolerances):
                weight = _weigh(patch, pose, gap, tolerances[step], pulls)
                _normal_equations(levers, pulls, system)
                _solve(system, weight)
                _move(pose, system)


@kernel
def _measure_gaps(
    patch: Array,
    pose: Array,
    heights: Array,
    cells_per_mm: np.float32,
    cell: NDArray[np.uint32],
    fractions: Array,
    gap: Array,
) -> None:
    """Two loops, so that the first is vectorised although the second looks up cells."""
    rows, columns = heights.shape
    last_column, last_row = np.float32(columns - 1), np.float32(rows - 1)
    a, b, c, shift_x = pose[0, 0], pose[0, 1], pose[0, 2], pose[0, 3]
    d, e, f, shift_y = pose[1, 0], pose[1, 1], pose[1, 2], pose[1, 3]
    g, h, k, shift_z = pose[2, 0], pose[2, 1], pose[2, 2], pose[2, 3]
    for i in range(len(gap)):
        x, y, z = patch[0, i], patch[1, i], patch[2, i]
        u = (a * x + b * y + c * z + shift_x) * cells_per_mm + last_column * np.float32(0.5)
        v = (d * x + e * y + f * z + shift_y) * cells_per_mm + last_row * np.float32(0.5)
        inside = (u >= 0) & (u < last_column) & (v >= 0) & (v < last_row)
        left, top = np.floor(u), np.floor(v)
        cell[i] = np.int32(top * np.float32(columns) + left if inside else np.float32(0))
        fractions[0, i], fractions[1, i] = u - left, v - top
        gap[i] = -(g * x + h * y + k * z + shift_z) if inside else np.float32(OFF_MAP_MM)
    flat = heights.reshape(-1)
    for i in range(len(gap)):
        above, below = cell[i], np.uint32(cell[i] + columns)
        upper = flat[above] + fractions[0, i] * (flat[above + 1] - flat[above])
        lower = flat[below] + fractions[0, i] * (flat[below + 1] - flat[below])
        gap[i] += upper + fractions[1, i] * (lower - upper)


@kernel
def _weigh(patch: Array, pose: Array, gap: Array, tolerance: np.float32, pulls: Array) -> np.float32:
    """Leaves each point's weight and its distance along its normal in `pulls`, and returns the whole weight."""
    g, h, k = pose[2, 0], pose[2, 1], pose[2, 2]
    total = np.float32(0)
    for i in range(len(gap)):
        facing = max(g * patch[3, i] + h * patch[4, i] + k * patch[5, i], np.float32(0))
        distance = gap[i] * facing
        excess = np.float32(1) + (distance / tolerance) * (distance / tolerance)
        weight = patch[6, i] * facing / (excess * excess)
        pulls[0, i], pulls[1, i] = weight, distance
        total += weight
    return total


@kernel
def _normal_equations(levers: Array, pulls: Array, system: Array) -> None:
    """A whole row in each pass: with a loop for each sum, a small patch would spend its time starting loops."""
    for row in range(6):
        a = b = c = d = e = f = target = np.float32(0)
        for i in range(levers.shape[1]):
            weighted = pulls[0, i] * levers[row, i]
            a += weighted * levers[0, i]
            b += weighted * levers[1, i]
            c += weighted * levers[2, i]
            d += weighted * levers[3, i]
            e += weighted * levers[4, i]
            f += weighted * levers[5, i]
            target += weighted * pulls[1, i]
        system[row, 0], system[row, 1], system[row, 2] = a, b, c
        system[row, 3], system[row, 4], system[row, 5], system[row, 6] = d, e, f, target


@kernel
def _solve(system: Array, weight: np.float32) -> None:
    """Damps the equations and solves them by Gauss and Jordan's elimination, leaving the step in column 6."""
    for row in range(6):
        system[row, row] += (weight + 1) * (TURN_DAMPING_MM2 if row < 3 else SHIFT_DAMPING)
    for pivot in range(6):
        unit = load(system, pivot * LANES, LANES) * (np.float32(1) / system[pivot, pivot])
        store_rows(
            system, 0, LANES, load_rows(system, 0, LANES, 6, LANES) - load_rows(system, pivot, LANES, 6, 1) * unit
        )
        store(system, pivot * LANES, unit)


@kernel
def _move(pose: Array, system: Array) -> None:
    """Turns by Cayley's formula, which gives an exact rotation without a sine."""
    x, y, z = system[0, 6] / 2, system[1, 6] / 2, system[2, 6] / 2
    scale = 2 / (1 + x * x + y * y + z * z)
    for row in range(3):
        a, b, c = pose[row, 0], pose[row, 1], pose[row, 2]
        pose[row, 3] += a * system[3, 6] + b * system[4, 6] + c * system[5, 6]
        p, q, r = b * z - c * y, c * x - a * z, a * y - b * x
        pose[row, 0] = a + scale * (p + q * z - r * y)
        pose[row, 1] = b + scale * (q + r * x - p * z)
        pose[row, 2] = c + scale * (r + p * y - q * x)

"""Height maps and ICP, one point at a time and in float64."""

import numpy as np
from scipy.ndimage import map_coordinates

from biostation.edge.kernels.height_maps import LAYER_MM
from biostation.edge.kernels.icp import OFF_MAP_MM, SHIFT_DAMPING, TURN_DAMPING_MM2


def _on_map(points, pose, shape, cell_mm):
    x, y, z = pose[:, :3] @ points + pose[:, 3:]
    return y / cell_mm + (shape[0] - 1) / 2, x / cell_mm + (shape[1] - 1) / 2, z


def slow_splat(points, pose, shape, cell_mm):
    by_cell = {}
    for v, u, z in zip(*_on_map(points, pose, shape, cell_mm), strict=True):
        if 0 <= v < shape[0] - 1 and 0 <= u < shape[1] - 1:
            by_cell.setdefault((int(v), int(u)), []).append((v, u, z))
    rows, columns = np.indices(shape)
    sums = np.zeros((*shape, 2))
    for found in by_cell.values():
        for v, u, z in found:
            if z >= max(other[2] for other in found) - LAYER_MM:
                share = np.maximum(1 - abs(rows - v), 0) * np.maximum(1 - abs(columns - u), 0)
                sums += share[..., None] * [z, 1]
    return sums


def slow_align(patch, heights, cell_mm, start, tolerances):
    def gaps_at(pose):
        v, u, z = _on_map(patch[:3], pose, heights.shape, cell_mm)
        return map_coordinates(heights, [v, u], order=1, cval=OFF_MAP_MM) - z

    pose = start.astype(float)
    for tolerance in tolerances:
        matrix, target, total = np.zeros((6, 6)), np.zeros(6), 1
        for point, gap in zip(patch.T, gaps_at(pose), strict=True):
            facing = max(pose[2, :3] @ point[3:6], 0)
            weight = point[6] * facing / (1 + (gap * facing / tolerance) ** 2) ** 2
            lever = np.append(np.cross(point[:3], point[3:6]), point[3:6])
            matrix += weight * np.outer(lever, lever)
            target += weight * lever * gap * facing
            total += weight
        step = np.linalg.solve(matrix + total * np.diag([TURN_DAMPING_MM2] * 3 + [SHIFT_DAMPING] * 3), target)
        skew = np.cross(np.eye(3), step[:3] / 2)
        pose[:, 3] += pose[:, :3] @ step[3:]
        pose[:, :3] = pose[:, :3] @ np.linalg.inv(np.eye(3) - skew) @ (np.eye(3) + skew)
    return pose, gaps_at(pose)

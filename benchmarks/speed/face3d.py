"""The 3D face's kernels, on real heads. No library has these steps whole, so the peers are put together from theirs."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from benchmarks.race import Race
from biostation.edge.kernels import height_maps, icp
from biostation.edge.kernels.height_maps import EMPTY_MM, LAYER_MM, splat
from biostation.edge.kernels.icp import OFF_MAP_MM, SHIFT_DAMPING, TURN_DAMPING_MM2, align
from biostation.edge.modalities.face3d import TRAIT, pose
from biostation.edge.modalities.face3d.camera import Frame
from biostation.edge.modalities.face3d.generic import GRID
from biostation.edge.modalities.face3d.grid import UNMOVED, is_seen
from biostation.edge.modalities.face3d.segmentation import possible_heads
from biostation.edge.modalities.face3d.surface_matcher import TOLERANCES_MM

SPLAT_OPERATIONS, GAP_OPERATIONS, PULL_OPERATIONS = 46, 36, 74  # for one point

Lookup = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

LOOKUPS: dict[str, Lookup] = {
    "OpenCV + NumPy": lambda heights, u, v: cv2.remap(heights, u, v, cv2.INTER_LINEAR, borderValue=OFF_MAP_MM),
    "SciPy + NumPy": lambda heights, u, v: map_coordinates(heights, [v, u], order=1, cval=OFF_MAP_MM),
}


def races(data: Path) -> Iterator[Race]:
    images = [TRAIT.read_file(data / "face-depth" / "s003" / name) for name in ("01.png", "02.png")]
    head = next(possible_heads(Frame.of(images[0])))
    yield _height_map(head.points_mm)

    view = pose.view_of(head)
    starts = pose.starting_poses(view)
    yield _icp("nose search", pose.ROUGH_FACE, view, pose.VIEW.cell_mm, starts, pose.ROUGH_TOLERANCES_MM)

    enrolled, probe = (TRAIT.matchers[0].shipped().extract(image).arrays for image in images)
    surface = enrolled["surface"].astype(np.float32)
    yield _icp("comparison", probe["patch"], surface, GRID.cell_mm, UNMOVED[None], TOLERANCES_MM)


def _height_map(points: np.ndarray) -> Race:
    arguments = (points, UNMOVED, pose.VIEW.shape, pose.VIEW.cell_mm)
    assert np.isclose(splat(*arguments), _numpy_splat(*arguments), atol=0.01).mean() > 0.999
    work = f"Height map of {points.shape[1]:,} points"
    peers = {"NumPy": lambda: _numpy_splat(*arguments)}
    return Race(
        work,
        lambda: splat(*arguments),
        peers,
        2,
        4,
        "99.9% of sums within 0.01",
        [height_maps],
        SPLAT_OPERATIONS * points.shape[1],
    )


def _numpy_splat(points: np.ndarray, to_map: np.ndarray, shape: tuple[int, int], cell_mm: float) -> np.ndarray:
    rows, columns = shape
    x, y, z = to_map[:, :3] @ points + to_map[:, 3:]
    u, v = x / cell_mm + (columns - 1) / 2, y / cell_mm + (rows - 1) / 2
    inside = (u >= 0) & (u < columns - 1) & (v >= 0) & (v < rows - 1)
    u, v, z = u[inside], v[inside], z[inside]
    left, top = np.floor(u), np.floor(v)
    cell = (top * columns + left).astype(np.intp)
    front = np.full(rows * columns, EMPTY_MM, np.float32)
    np.maximum.at(front, cell, z)
    value = (z + np.complex64(1j)) * (z >= front[cell] - LAYER_MM)  # both sums in one pass
    right, down = u - left, v - top
    sums = np.zeros(rows * columns, np.complex64)
    for offset, share in ((0, value * (1 - down)), (columns, value * down)):
        on_right = share * right
        np.add.at(sums[offset:], cell, share - on_right)
        np.add.at(sums[offset + 1 :], cell, on_right)
    return sums.view(np.float32).reshape(rows, columns, 2)


def _icp(
    name: str, patch: np.ndarray, heights: np.ndarray, cell_mm: float, starts: np.ndarray, tolerances: np.ndarray
) -> Race:
    arguments = (patch, heights, cell_mm, starts, tolerances.astype(np.float32))
    peers = {peer: _numpy_icp(lookup, *arguments) for peer, lookup in LOOKUPS.items()}
    _, gaps = align(*arguments)
    for peer in peers.values():
        assert np.median(np.abs(peer() - gaps)[is_seen(gaps)]) < 0.1
    work = f"ICP, {name}: {len(starts)} x {patch.shape[1]:,} points, {len(tolerances)} steps"
    operations = gaps.size * (GAP_OPERATIONS + len(tolerances) * (GAP_OPERATIONS + PULL_OPERATIONS))
    return Race(
        work, lambda: align(*arguments), peers, 2, 4, "the gaps' median difference is under 0.1 mm", [icp], operations
    )


def _numpy_icp(
    lookup: Lookup, patch: np.ndarray, heights: np.ndarray, cell_mm: float, starts: np.ndarray, tolerances: np.ndarray
) -> Callable[[], np.ndarray]:
    """All starts at once. What depends only on the patch is worked out beforehand, and is not timed."""
    points, normals = np.vstack([patch[:3], np.ones_like(patch[0])]), patch[3:6]
    terms = np.ascontiguousarray(np.vstack([np.cross(patch[:3], normals, axis=0), normals]).T)
    products = (terms[:, :, None] * terms[:, None]).reshape(-1, 36)
    damping = np.diag(np.repeat(np.float32([TURN_DAMPING_MM2, SHIFT_DAMPING]), 3))
    identity = np.eye(3, dtype=np.float32)
    skew = np.cross(identity[:, None], identity).transpose(0, 2, 1).reshape(3, 9) / 2
    middle_y, middle_x = ((side - 1) / 2 for side in heights.shape)

    def gaps_at(poses: np.ndarray) -> np.ndarray:
        x, y, z = poses.transpose(1, 0, 2) @ points
        return lookup(heights, x / cell_mm + middle_x, y / cell_mm + middle_y) - z

    def run() -> np.ndarray:
        poses = starts.copy()
        for tolerance in tolerances:
            facing = np.maximum(poses[:, 2, :3] @ normals, 0)
            misfit = gaps_at(poses) * facing
            weights = patch[6] * facing / (1 + (misfit / tolerance) ** 2) ** 2
            system = (weights @ products).reshape(-1, 6, 6) + damping * (weights.sum(axis=1) + 1)[:, None, None]
            step = np.linalg.solve(system, ((weights * misfit) @ terms)[..., None])
            poses[..., 3:] += poses[..., :3] @ step[:, 3:]
            half = (step[:, :3, 0] @ skew).reshape(-1, 3, 3)
            poses[..., :3] += (
                poses[..., :3] @ (half + half @ half) * (8 / (4 + (step[:, :3] ** 2).sum(axis=1)))[:, None]
            )
        return gaps_at(poses)

    return run

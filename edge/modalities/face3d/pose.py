"""Finds the nose and the pose of a head, from frontal to profile, by laying the generic face on it."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from biostation.core.samples import Floats
from biostation.edge.kernels.icp import align
from biostation.edge.modalities.face3d import generic
from biostation.edge.modalities.face3d.grid import UNMOVED, Grid, heights_of, is_seen, quadratic_terms
from biostation.edge.modalities.face3d.segmentation import Head

VIEW = Grid((112, 100), cell_mm=3.0, blur_mm=2.0)  # the head as the camera sees it
YAWS_DEG, PITCHES_DEG = (-75, -50, -25, 0, 25, 50, 75), (-30, 0, 30)
MOST_ROLL_DEG, MOST_TURN_DEG = 45, 85
PEAK_CELLS = 9
MOST_PEAKS = 60  # for each direction; a head has about 15
RUNNERS_UP, FINALISTS = 40, 6
SAME_NOSE_MM = 10
ROUGH_TOLERANCES_MM = np.array([15.0, 12, 10, 8])
FINE_TOLERANCES_MM = np.array([10.0, 8, 8, 6, 6, 6, 6, 6])
HALF_FIT_MM = 5.0  # the gap at which a point counts half
LEAST_FORESHORTENING = 0.7  # of a gap on a slope; with less, a face would fit any steep rim edge-on
LEAST_IN_VIEW = 0.5  # of the inner face, for a relief to count in full

ROUGH_FACE, FINE_FACE = generic.patch(4), generic.patch(2)

_INNER_X, _INNER_Y = generic.GRID.position_mm[:, generic.INNER_FACE]
_SMOOTH_SHAPES = quadratic_terms(_INNER_X, _INNER_Y)
_RELIEF_WEIGHTS = np.exp(-0.5 * (np.hypot(_INNER_X, _INNER_Y + 15) / 30) ** 2)


@dataclass(frozen=True, eq=False, repr=False)
class Face:
    """A head resampled in the generic face's axes."""

    heights_mm: Floats
    density: Floats  # 1 where the surface faced the camera, down to 0 where it was hidden
    to_camera: Floats  # a unit vector
    likeness: float  # 1 for the generic face, and about 0 for a shape without nose or eyes

    @property
    def turn_deg(self) -> float:
        """Between the face's direction and the camera."""
        return float(np.degrees(np.arccos(np.clip(self.to_camera[2], -1, 1))))


def view_of(head: Head) -> Floats:
    return heights_of(VIEW.sums(head.points_mm, UNMOVED))


def likeliest_face(head: Head) -> Face | None:
    view_mm = view_of(head)
    if not is_seen(view_mm).any():
        return None
    poses, fits = _fit(ROUGH_FACE, view_mm, starting_poses(view_mm), ROUGH_TOLERANCES_MM)
    poses, fits = _fit(FINE_FACE, view_mm, _finalists(poses, fits), FINE_TOLERANCES_MM)
    faces = (_resampled(head, pose, fit) for pose, fit in zip(poses, fits, strict=True))
    return max(faces, key=lambda face: face.likeness)


def starting_poses(view_mm: Floats) -> Floats:
    """Whichever way a face points, the tip of its nose reaches further that way than anything near it."""
    points_mm = np.array([*VIEW.position_mm, view_mm])
    seen = is_seen(view_mm)
    starts = []
    for yaw, pitch in product(np.radians(YAWS_DEG), np.radians(PITCHES_DEG)):
        rotation = cv2.Rodrigues(np.array([0, yaw, 0]))[0] @ cv2.Rodrigues(np.array([pitch, 0, 0]))[0]
        reach_mm = np.tensordot(rotation[:, 2].astype(np.float32), points_mm, 1)
        peaks = seen & (reach_mm == cv2.dilate(reach_mm, np.ones((PEAK_CELLS, PEAK_CELLS), np.uint8)))
        tips_mm = points_mm[:, peaks].T[np.argsort(-reach_mm[peaks])[:MOST_PEAKS]]
        poses = np.empty((len(tips_mm), 3, 4), np.float32)
        poses[..., :3], poses[..., 3] = rotation, tips_mm
        starts.append(poses)
    return np.concatenate(starts)


def _fit(patch: Floats, view_mm: Floats, starts: Floats, tolerances_mm: Floats) -> tuple[Floats, Floats]:
    """The poses reached, and in each the share of the visible patch that lies on the head."""
    poses, gaps_mm = align(patch, view_mm, VIEW.cell_mm, starts, tolerances_mm)
    facing = np.maximum(poses[:, 2, :3] @ patch[3:6], 1e-3)
    closeness = 1 / (1 + (gaps_mm * np.maximum(facing, LEAST_FORESHORTENING) / HALF_FIT_MM) ** 2)
    upright = poses[:, 1, 1] > np.cos(np.radians(MOST_ROLL_DEG))
    in_view = poses[:, 2, 2] > np.cos(np.radians(MOST_TURN_DEG))
    return poses, (closeness * facing) @ patch[6] / (facing @ patch[6]) * (upright & in_view)


def _finalists(poses: Floats, fits: Floats) -> Floats:
    """The best poses that put the nose in different places."""
    best = poses[np.argsort(-fits)[:RUNNERS_UP]]
    tips_mm = best[..., 3]
    repeats = np.tril(np.linalg.norm(tips_mm[:, None] - tips_mm, axis=2) < SAME_NOSE_MM, -1).any(axis=1)
    return np.asarray(best[~repeats][:FINALISTS])


def _resampled(head: Head, pose: Floats, fit: float) -> Face:
    rotation, shift_mm = np.hsplit(pose, [3])
    sums = generic.GRID.sums(head.points_mm, np.hstack([rotation.T, -rotation.T @ shift_mm]))
    heights_mm = heights_of(sums)
    density = np.minimum(sums[..., 1], 1) * is_seen(heights_mm)
    return Face(heights_mm, density, rotation[2], float(fit * _relief_likeness(heights_mm, density)))


def _relief_likeness(heights_mm: Floats, density: Floats) -> float:
    """How well nose and eyes agree with the generic ones once the dome is taken away, as a cheek has a dome too."""
    density = density[generic.INNER_FACE]
    weights = density * _RELIEF_WEIGHTS
    both_mm = np.column_stack([heights_mm[generic.INNER_FACE], generic.HEIGHTS_MM[generic.INNER_FACE]])
    weighted = _SMOOTH_SHAPES.T * weights
    relief_mm = both_mm - _SMOOTH_SHAPES @ np.linalg.lstsq(weighted @ _SMOOTH_SHAPES, weighted @ both_mm)[0]
    products = (relief_mm.T * weights) @ relief_mm
    in_view = min(1.0, np.count_nonzero(density) / len(density) / LEAST_IN_VIEW)
    return float(2 * products[0, 1] / (np.trace(products) + 1) * in_view)

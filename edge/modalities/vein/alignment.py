"""Lays one vein pattern over another: a search of shifts, turns and scales, then a slight bend for wrist and skin."""

import itertools

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from biostation.edge.kernels.shift_search import pack_patterns, shifted_overlaps
from biostation.edge.modalities.vein.pattern import GRID, TINY

TURNS_DEG = range(-36, 37, 6)
SCALES = (0.89, 1.0, 1.12)
REACH_CELLS = 12
VEIN_LEVEL = 0.8  # in a pattern of mean energy 1
STIFFNESS = (0.005, 0.1, 0.5, 1.0)  # against bends of degree 0 to 3; a limper pattern would fit impostors too
BEND_STEPS = 5
STEP_GAIN = 1.5  # two captures share only part of their detail, so plain Gauss-Newton steps fall short

_MIDDLE = (GRID - 1) / 2
_POSES = [cv2.getRotationMatrix2D((_MIDDLE, _MIDDLE), *pose) for pose in itertools.product(TURNS_DEG, SCALES)]
_CELLS = np.vstack([np.indices((GRID, GRID))[::-1].reshape(2, -1), np.ones(GRID * GRID)]).astype(np.float32)
_DEGREES = [(i, j) for i in range(len(STIFFNESS)) for j in range(len(STIFFNESS) - i)]
_LEGENDRE = np.polynomial.legendre.legvander(np.linspace(-1, 1, GRID), len(STIFFNESS) - 1).T
_BENDS = np.array([np.outer(_LEGENDRE[i], _LEGENDRE[j]).ravel() for i, j in _DEGREES], np.float32)


class Aligner:
    """Brings other patterns onto a fixed one. What depends on the fixed pattern alone is worked out once."""

    def __init__(self, fixed: MatLike) -> None:
        self._directions = np.ascontiguousarray(fixed[..., :2])
        posed = [_turned(cv2.warpAffine(self._directions, pose, (GRID, GRID)), pose) for pose in _POSES]
        self._posed = _vein_bits(np.stack(posed))
        self._posed_norms = np.sqrt(np.bitwise_count(self._posed).sum(axis=(1, 2, 3)) + TINY)

        down, across = np.gradient(self._directions, axis=(0, 1))
        bends = np.repeat(_BENDS, 2, axis=1)  # for both channels
        jacobian = np.vstack([bends * across.ravel(), bends * down.ravel()])
        sharpness = np.sum(across**2 + down**2) / 2 + TINY
        springs = np.diag([sharpness * STIFFNESS[i + j] for i, j in _DEGREES] * 2)
        step = (STEP_GAIN * np.linalg.inv(jacobian @ jacobian.T + springs)).astype(np.float32)
        self._pull, self._spring_back = step @ jacobian, step @ springs.astype(np.float32)

    def align(self, pattern: MatLike) -> MatLike:
        pose = self._best_pose(pattern)
        pattern = _turned(pattern, cv2.invertAffineTransform(pose))
        directions = np.ascontiguousarray(pattern[..., :2])
        bend = np.zeros(len(self._pull), np.float32)
        for _ in range(BEND_STEPS):
            misfit = self._directions - _resampled(directions, pose, bend)
            bend += self._pull @ misfit.ravel() - self._spring_back @ bend
        return _resampled(pattern, pose, bend)

    def _best_pose(self, pattern: MatLike) -> MatLike:
        """The affine map from the fixed pattern's cells to this one's under which most veins coincide."""
        overlaps = shifted_overlaps(self._posed, _vein_bits(pattern), REACH_CELLS)
        best = int(np.argmax(overlaps.max(axis=(1, 2)) / self._posed_norms))
        row, column = np.unravel_index(overlaps[best].argmax(), overlaps.shape[1:])
        pose = _POSES[best].astype(np.float32)
        pose[:, 2] += (column - REACH_CELLS, row - REACH_CELLS)
        return pose


def _vein_bits(patterns: MatLike) -> NDArray[np.uint64]:
    """One plane for each of four directions, so that veins which merely cross count for nothing."""
    cosine, sine = patterns[..., 0], patterns[..., 1]
    return pack_patterns(np.stack([cosine, -cosine, sine, -sine], axis=-2) > VEIN_LEVEL)


def _turned(pattern: MatLike, pose: MatLike) -> MatLike:
    """When a pattern turns, the directions that it holds turn too, by twice the angle."""
    turn = pose[:, :2] / np.hypot(*pose[0, :2])
    mixing = np.eye(pattern.shape[2])
    mixing[:2, :2] = turn @ turn
    return cv2.transform(pattern, mixing)


def _resampled(pattern: MatLike, pose: MatLike, bend: NDArray[np.float32]) -> MatLike:
    x, y = (pose @ _CELLS + pose[:, :2] @ bend.reshape(2, -1) @ _BENDS).reshape(2, GRID, GRID)
    return cv2.remap(pattern, x, y, cv2.INTER_LINEAR)

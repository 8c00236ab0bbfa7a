"""A motion sensor that lies still, is moved as in a recording, and lies still again."""

from collections.abc import Callable
from typing import Any

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Floats, Motion
from biostation.simulators.simulator import REST_AFTER_S, REST_BEFORE_S

NOISE = np.array([0.002] * 3 + [0.1] * 3)  # g and degrees a second
SETTLING_S = 1.0  # after the jump into the recording's posture, which must not run into the recording itself
POSTURE_S = 1.0  # gravity's direction at rest is the mean over this much of the recording's nearer end


class InertialSensor:
    """Gives rows of acceleration (g) and rotation (degrees a second) at its own rate."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._gravity: Floats = np.array([0.0, 0.0, 1.0])

    def rest(self, count: int) -> Floats:
        return self._random.normal(np.append(self._gravity, np.zeros(3)), NOISE, (count, 6))

    def replay(self, motion: Motion, rate_hz: float) -> Floats:
        rotation = np.zeros_like(motion.acceleration_g) if motion.rotation_dps is None else motion.rotation_dps
        recorded = np.column_stack([motion.acceleration_g, rotation])
        if not len(recorded) or not np.isfinite(recorded).all():
            raise InputError("The recording is empty or not finite", "Present another one.")
        elapsed_s = motion.time_s - motion.time_s[0]
        grid_s = np.arange(round(elapsed_s[-1] * rate_hz) + 1) / rate_hz
        moving = np.column_stack([np.interp(grid_s, elapsed_s, axis) for axis in recorded.T])
        posture = round(POSTURE_S * rate_hz)
        before = self._rest_beside(moving[:posture], round((SETTLING_S + REST_BEFORE_S) * rate_hz))
        after = self._rest_beside(moving[-posture:], round(REST_AFTER_S * rate_hz))
        return np.vstack([before, moving, after])

    def _rest_beside(self, moving: Floats, count: int) -> Floats:
        mean_g = moving[:, :3].mean(axis=0)
        if mean_g.any():
            self._gravity = mean_g / np.linalg.norm(mean_g)
        return self.rest(count)


def altered_rows(rows: Floats, change: Callable[[Any], Any]) -> Floats:
    """For rows of acceleration and rotation, and a change to a Motion."""
    motion = change(Motion(np.arange(len(rows), dtype=float), rows[:, :3], rows[:, 3:]))
    return np.column_stack([motion.acceleration_g, motion.rotation_dps])

"""A synthetic recording for motion sensors, and its checks."""

import numpy as np

from biostation.core.samples import Motion
from tests.drivers.contract import joined

SECONDS = 4


def _values(time_s):
    """It starts and ends with a jolt, so that a missing first or last reading shows."""
    swing = np.cos(2 * np.pi * np.outer(time_s, [1.0, 0.5, 1.5]))
    return swing * [0.8, 0.3, 0.5] + [0, 1, 0], swing * [40, -200, 90]


def swinging():
    time_s = np.arange(SECONDS * 250 + 1) / 250
    return Motion(time_s + 77, *_values(time_s))


def is_moving(motion):
    return bool((abs(np.linalg.norm(motion.acceleration_g, axis=1) - 1) > 0.1).any())


def check_swinging(_, samples, *, rotation):
    motion = joined(samples)
    moving = np.flatnonzero(abs(np.linalg.norm(motion.acceleration_g, axis=1) - 1) > 0.1)
    span = slice(moving[0], moving[-1] + 1)
    time_s = motion.time_s[span] - motion.time_s[moving[0]]
    acceleration_g, rotation_dps = _values(time_s)
    assert abs(time_s[-1] - SECONDS) < 0.005
    np.testing.assert_allclose(motion.acceleration_g[span], acceleration_g, atol=0.01)
    if rotation:
        np.testing.assert_allclose(motion.rotation_dps[span], rotation_dps, atol=0.5)
    assert motion.time_s[moving[0]] - motion.time_s[0] >= 0.5
    assert motion.time_s[-1] - motion.time_s[moving[-1]] >= 2.5

"""What an inertial unit on a pen would measure, derived from the trace of its tip. No real pen was measured.

The fingers make the quick part of the movement, which tilts the pen about the hand; the arm carries the slow part.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from biostation.core.samples import Floats, Motion, PenTrace

RATE_HZ = 100
REST_S = 0.4  # at each end
GRAVITY_MM_S2 = 9806.65
SIZE_MM = 60.0  # a trace has no unit, so its longer side is taken to be this
LIFT_MM = 2.0
PIVOT_MM, SENSOR_MM = 70.0, 120.0  # up the barrel from the tip
FINGER_S, ARM_S = 0.015, 0.3  # each is too heavy to follow anything quicker

AZIMUTH_DEG, LEAN_DEG = 45.0, 35.0
GRIP_SPREAD_DEG = (8.0, 4.0)  # of those two; a round pen may also be rolled any way
WOBBLE_DEG, WOBBLE_S = 0.4, 0.08  # the grip's own unsteadiness while writing
NOISE_G, BIAS_G = 0.003, 0.02
NOISE_DPS, BIAS_DPS = 0.15, 1.0


def pen_motion(trace: PenTrace, seed: int) -> Motion:
    """The seed picks the grip and the sensor's errors. It begins and ends at rest."""
    random = np.random.default_rng(seed)
    duration_s = np.ptp(trace.time_s)
    time_s = np.arange(0, duration_s + 2 * REST_S, 1 / RATE_HZ)
    tip_mm = _tip_mm(trace, time_s + trace.time_s[0] - REST_S)
    writing = _inert(((time_s > REST_S) & (time_s < REST_S + duration_s))[:, None].astype(float), WOBBLE_S)

    azimuth, lean = random.normal((AZIMUTH_DEG, LEAN_DEG), GRIP_SPREAD_DEG)
    grip = Rotation.from_euler("ZYZ", [-azimuth, lean, random.uniform(0, 360)], degrees=True)
    barrel = grip.apply([0, 0, 1])
    hand_mm = np.cumsum(_inert(_rate(tip_mm), ARM_S) * writing, axis=0) / RATE_HZ + tip_mm[0]
    wobble = _inert(random.normal(size=tip_mm.shape), WOBBLE_S)
    wobble *= writing * np.radians(WOBBLE_DEG) / wobble.std()
    attitude = Rotation.from_rotvec(np.cross(tip_mm - hand_mm, barrel) / PIVOT_MM + wobble) * grip

    sensor_mm = tip_mm + attitude.apply([0, 0, SENSOR_MM])
    acceleration_g = attitude.apply(_rate(_rate(sensor_mm)) / GRAVITY_MM_S2 + [0, 0, 1], inverse=True)
    turns_dps = (attitude[:-2].inv() * attitude[2:]).as_rotvec(degrees=True) * RATE_HZ / 2
    rotation_dps = np.pad(turns_dps, ((1, 1), (0, 0)))
    return Motion(
        time_s,
        acceleration_g + random.normal(random.normal(0, BIAS_G, 3), NOISE_G, tip_mm.shape),
        rotation_dps + random.normal(random.normal(0, BIAS_DPS, 3), NOISE_DPS, tip_mm.shape),
    )


def _tip_mm(trace: PenTrace, at_s: Floats) -> Floats:
    """Between strokes the tip crosses in an arc."""
    on_paper = (trace.position - trace.position[0]) * SIZE_MM / (np.ptp(trace.position, axis=0).max() or 1.0)
    x, y = (np.interp(at_s, trace.time_s, axis) for axis in on_paper.T)
    through_lift = np.interp(at_s, trace.time_s, trace.stroke) % 1
    return _inert(np.column_stack([x, y, LIFT_MM * np.sin(np.pi * through_lift) ** 2]), FINGER_S)


def _inert(values: Floats, sigma_s: float) -> Floats:
    return gaussian_filter1d(values, sigma_s * RATE_HZ, axis=0, mode="nearest")


def _rate(values: Floats) -> Floats:
    return np.asarray(np.gradient(values, 1 / RATE_HZ, axis=0))

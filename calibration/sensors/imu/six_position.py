"""Ferraris, Grimaldi and Parvis's method: each side up, and one whole turn about each axis."""

from collections.abc import Mapping

import numpy as np

from biostation.calibration.sensors.imu.stills import SIDE_DIRECTIONS, SIDES, Stills, degrees_between
from biostation.core.samples import Floats, Motion
from biostation.drivers.corrections.series import ImuCorrection, Triad

TURNS = ("a turn about x", "a turn about y", "a turn about z")
TURN_DEG = 360
MOST_TILT_DEG = 12
TURN_RANGE_DEG = (300, 420)
ORDINARY_STEP = 1.6  # times the median one, or as many times less

Parts = Mapping[str, slice | np.typing.NDArray[np.intp]]
"""The rows of each of SIDES and TURNS."""


def needed_parts(motion: Motion) -> tuple[str, ...]:
    return SIDES if motion.rotation_dps is None else SIDES + TURNS


def find_parts(stills: Stills, *, in_counts: bool) -> Parts:
    """In an uncut recording, in any order: the longest rest on each side, and the largest turn about each axis."""
    upward = stills.upward(in_counts=in_counts)
    on_side = degrees_between(upward[:, None], SIDE_DIRECTIONS) < MOST_TILT_DEG
    parts = {}
    for side, chosen in zip(SIDES, on_side.T, strict=True):
        if spans := [span for span, lies_so in zip(stills.spans, chosen, strict=True) if lies_so]:
            parts[side] = max(spans, key=lambda span: span.stop - span.start)
    rotation = stills.motion.rotation_dps
    if rotation is None or not stills:
        return parts
    bias, largest = stills.means(rotation).mean(axis=0), np.zeros(3)
    for index, move in stills.moves().items():
        angles = np.abs((rotation[move] - bias).sum(axis=0)) * _period_s(stills.motion)
        axis = int(angles.argmax())
        whole = in_counts or TURN_RANGE_DEG[0] < angles[axis] < TURN_RANGE_DEG[1]
        if whole and angles[axis] > largest[axis] and degrees_between(*upward[index : index + 2]) < MOST_TILT_DEG:
            parts[TURNS[axis]], largest[axis] = move, angles[axis]
    return parts


def fit_six_positions(motion: Motion, parts: Parts) -> ImuCorrection:
    up, down = _opposite_means(motion.acceleration_g, parts)
    accelerometer = Triad.of((up - down) / 2, np.diag(up + down) / 2)
    if (rotation := motion.rotation_dps) is None:
        return ImuCorrection(accelerometer=accelerometer)

    bias = np.vstack([rotation[parts[side]] for side in SIDES]).mean(axis=0)
    per_g = np.subtract(*_opposite_means(rotation, parts)) / 2
    turning = rotation - bias - accelerometer.truth(motion.acceleration_g) @ per_g.T
    angles = np.column_stack([turning[parts[turn]].sum(axis=0) for turn in TURNS]) * _period_s(motion)
    gyroscope = Triad.of(angles / np.copysign(TURN_DEG, np.diag(angles)), bias)  # a turn may go either way
    return ImuCorrection(accelerometer=accelerometer, gyroscope=gyroscope, rotation_per_g=per_g.tolist())


def _opposite_means(readings: Floats, parts: Parts) -> tuple[Floats, Floats]:
    """A column for each axis: when it points up, and when it points down."""
    means = np.column_stack([readings[parts[side]].mean(axis=0) for side in SIDES])
    return means[:, ::2], means[:, 1::2]


def _period_s(motion: Motion) -> float:
    """The mean of the ordinary steps: stamps in whole milliseconds would bend a median."""
    steps_s = np.diff(motion.time_s)
    return float(steps_s[np.abs(np.log(steps_s / np.median(steps_s))) < np.log(ORDINARY_STEP)].mean())

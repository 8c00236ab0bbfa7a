"""Time functions of a signature, free of its unit, place and size and of the pen's rate.

Both kinds of pen give the same arrays, weighted so that plain Euclidean distance suits them:

    vectors   (steps, functions, 2 or 3)  these turn with the paper, or with the pen in the hand
    scalars   (steps, functions)          these do not
    pressure  (steps, functions)          its level, then its changes; only from a pen that measures it
"""

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Floats, Motion, PenTrace
from biostation.edge.modalities.matcher import Features
from biostation.edge.modalities.signature.quality import rated, writing_in
from biostation.edge.modalities.signature.signals import (
    RATE_HZ,
    TINY,
    detail,
    length,
    levelled,
    resampled,
    rms,
    slope,
    smoothed,
)

NOISE_S = 0.012  # smoothing that hides a sensor's noise and quantisation
STROKE_S = 0.1  # smoothing that hides single strokes
LETTER_S = 0.2  # smoothing that hides single letters
LIFT_S = 0.03  # every lift is shortened to this: time in the air varies too much between one writer's signatures
LONGEST_STEP_S = 0.075  # a longer silence is a lift, even if the pen did not say so
SLOW = 0.3  # of the typical speed; below it, direction is mostly noise and fades out
PRESSURE_POWER = 1.5  # how hard a writer bears down tells more than how lightly the pen lands


def trace_features(trace: PenTrace) -> Features:
    trace = writing_in(trace)
    steps_s = np.diff(trace.time_s)
    lifts = (np.diff(trace.stroke) != 0) | (steps_s > LONGEST_STEP_S)
    clock_s = np.append(0, np.cumsum(np.where(lifts, LIFT_S, steps_s)))
    ticks_s = np.arange(0, clock_s[-1], 1 / RATE_HZ)

    def during_steps(values: Floats) -> Floats:
        """At RATE_HZ, from values that each hold from one reading to the next."""
        totals = np.cumsum(np.vstack([np.zeros_like(values[:1]), values * np.diff(clock_s)[:, None]]), axis=0)
        return np.column_stack([np.diff(np.interp(ticks_s, clock_s, total)) * RATE_HZ for total in totals.T])

    moves = np.diff(trace.position, axis=0) / np.ptp(trace.position, axis=0).max()
    velocity = during_steps(moves / np.maximum(steps_s, lifts * LIFT_S)[:, None])
    quality, hint = rated(trace.time_s, velocity)
    position = np.cumsum(during_steps(moves / np.diff(clock_s)[:, None]), axis=0)
    vectors, scalars = _movement_functions(velocity, position)
    in_air = smoothed(during_steps(lifts[:, None].astype(float)), NOISE_S)
    arrays = {"vectors": np.stack(vectors, axis=1), "scalars": np.hstack([*scalars, 0.6 * in_air])}
    if trace.pressure is not None and np.ptp(trace.pressure) > 0:
        force = np.abs(trace.pressure / np.abs(trace.pressure).max()) ** PRESSURE_POWER
        arrays["pressure"] = _pressure_functions(during_steps((~lifts * (force[1:] + force[:-1]) / 2)[:, None]))
    return Features(arrays, quality, hint)


def motion_features(motion: Motion) -> Features:
    if motion.rotation_dps is not None:  # a missing gyroscope is named first, as signing again would not help
        motion = writing_in(motion)
    if motion.rotation_dps is None:
        raise TryAgain(
            "the recording has no gyroscope readings with a unit",
            "Record the gyroscope too, in columns gx_dps, gy_dps and gz_dps (degrees a second).",
        )
    rotation = resampled(motion.time_s, motion.rotation_dps)
    quality, hint = rated(motion.time_s, rotation)
    # The pen tilts as its tip travels, so its rate of turn stands in for velocity.
    rotation -= rotation.mean(axis=0)
    vectors, scalars = _movement_functions(rotation, np.cumsum(rotation, axis=0))
    acceleration = levelled(detail(smoothed(resampled(motion.time_s, motion.acceleration_g), NOISE_S), LETTER_S))
    arrays = {
        "vectors": np.stack([*vectors, 0.5 * acceleration], axis=1),
        "scalars": np.hstack([*scalars, 0.5 * length(acceleration)]),
    }
    return Features(arrays, quality, hint)


def _movement_functions(velocity: Floats, position: Floats) -> tuple[list[Floats], list[Floats]]:
    velocity = smoothed(velocity, NOISE_S) / rms(velocity)
    speed = length(velocity) + SLOW
    direction = velocity / speed
    log_speed = np.log(speed) - np.log(speed).mean()
    acceleration = levelled(slope(smoothed(velocity, NOISE_S)))
    shape = levelled(detail(position, LETTER_S))
    vectors = [0.6 * shape, 0.4 * levelled(velocity), 0.5 * direction, 0.7 * acceleration]
    return vectors, [0.5 * levelled(log_speed), 0.4 * levelled(_turning(direction))]


def _turning(direction: Floats) -> Floats:
    change = slope(smoothed(direction, NOISE_S))
    if direction.shape[1] == 2:  # on a plane, left can be told from right
        return direction[:, :1] * change[:, 1:] - direction[:, 1:] * change[:, :1]
    return length(np.cross(direction, change))


def _pressure_functions(pressure: Floats) -> Floats:
    pressure = smoothed(pressure, NOISE_S)
    pressure /= pressure.mean() + TINY
    return np.hstack([2.2 * pressure, 0.7 * levelled(detail(pressure, STROKE_S)), 0.4 * levelled(slope(pressure))])

"""Tells writing from rest in either kind of recording."""

from dataclasses import fields, replace
from typing import TypeVar

import numpy as np

from biostation.core.samples import Floats, Integers, Motion, PenTrace
from biostation.edge.modalities.signature.signals import length, window_means

Recording = TypeVar("Recording", PenTrace, Motion)

SHORTEST_S, LONGEST_S = 0.3, 30.0
MOST_READINGS = 200_000

STILL_SHARE = 0.01  # of the signature's size: a tip that stays this close to a point is resting on it
# A moving pen departs from its own recent mean by more than a hand's tremor does. Gravity and sensor bias cancel.
MOVING_G, MOVING_DPS = 0.04, 3.0
INSTANT_S, RECENT_S = 0.03, 0.25


def part(recording: Recording, readings: slice) -> Recording:
    columns = {field.name: getattr(recording, field.name) for field in fields(recording)}
    return replace(recording, **{name: column[readings] for name, column in columns.items() if column is not None})


def joined(first: Recording, second: Recording) -> Recording:
    """A sensor that either piece lacks is left out."""
    pairs = {field.name: (getattr(first, field.name), getattr(second, field.name)) for field in fields(first)}
    columns = {name: None if a is None or b is None else np.concatenate([a, b]) for name, (a, b) in pairs.items()}
    return replace(first, **columns)  # type: ignore[arg-type]


def moving_readings(motion: Motion) -> Integers:
    def departure(values: Floats) -> Floats:
        instant, recent = (window_means(motion.time_s, values, motion.time_s, span) for span in (INSTANT_S, RECENT_S))
        return length(instant - recent)

    moving = departure(motion.acceleration_g) > MOVING_G
    if motion.rotation_dps is not None:
        moving |= departure(motion.rotation_dps) > MOVING_DPS
    return np.flatnonzero(moving)


def without_rest(recording: Recording) -> Recording:
    """From the pen's first movement to its last; empty if it never moved."""
    if isinstance(recording, Motion):
        left = arriving = moving_readings(recording)
    else:
        still = STILL_SHARE * length(recording.position - recording.position.mean(axis=0)).max()
        left, arriving = (
            np.flatnonzero(length(recording.position - end) > still) for end in recording.position[[0, -1]]
        )
    if not (left.size and arriving.size):
        return part(recording, slice(0))
    return part(recording, slice(max(left[0] - 1, 0), arriving[-1] + 2))

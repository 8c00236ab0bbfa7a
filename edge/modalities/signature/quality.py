"""Refuses what cannot be a signature, and rates the rest."""

from dataclasses import fields

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Floats
from biostation.edge.modalities.signature.signals import RATE_HZ, TINY, detail, length
from biostation.edge.modalities.signature.writing import LONGEST_S, MOST_READINGS, SHORTEST_S, Recording, without_rest

LARGEST_READING = 1e15  # leaves room for any unit and clock, and none for an overflow
SLOWEST_RATE_HZ, GOOD_RATE_HZ = 20, 45
GOOD_DURATION_S = 0.6
JITTER_S = 0.015  # a hand makes little that is quicker than this
MOST_JITTER = 0.6
LEAST_BREADTH = 0.05  # of the movement across its main direction, over that along it

WRITE_MORE = "Sign your full name, not a dot, a line or an initial."
WRITE_LESS = "Sign once, then put the pen down."
CHECK_PEN = "Sign again; if this repeats, have the pen and its connection checked."


def writing_in(recording: Recording) -> Recording:
    """The recording without the rest at its ends, if it is sound and of a signature's length."""
    if len(recording.time_s) > MOST_READINGS:
        raise TryAgain(f"the recording holds more than {MOST_READINGS:,} readings", WRITE_LESS)
    columns = (getattr(recording, field.name) for field in fields(recording))
    in_range = all((np.abs(column) < LARGEST_READING).all() for column in columns if column is not None)
    if not in_range or (np.diff(recording.time_s) <= 0).any():
        raise TryAgain("the pen's readings are damaged", CHECK_PEN)
    writing = without_rest(recording) if len(recording.time_s) else recording
    if len(writing.time_s) < 2:
        raise TryAgain("the pen did not move", WRITE_MORE)
    if np.ptp(writing.time_s) > LONGEST_S:
        raise TryAgain(f"the writing lasts over {LONGEST_S:g} s", WRITE_LESS)
    if _rate_hz(writing.time_s) < SLOWEST_RATE_HZ:
        raise TryAgain(f"the pen gave under {SLOWEST_RATE_HZ} readings a second", CHECK_PEN)
    return writing


def rated(time_s: Floats, movement: Floats) -> tuple[float, str | None]:
    """Quality and a hint, from the pen's own times and its velocity or rate of turn at RATE_HZ."""
    duration_s = len(movement) / RATE_HZ
    if duration_s < SHORTEST_S:
        raise TryAgain("the signature is too short", WRITE_MORE)
    swing = movement - movement.mean(axis=0)
    along, across = np.linalg.svd(swing, compute_uv=False)[:2]
    if across <= LEAST_BREADTH * along + TINY:
        raise TryAgain("the pen moved only along a line", WRITE_MORE)
    if np.median(length(detail(swing, JITTER_S))) > MOST_JITTER * np.median(length(swing)):
        raise TryAgain("the pen's readings are noise rather than handwriting", CHECK_PEN)
    quality, hint = min((duration_s / GOOD_DURATION_S, WRITE_MORE), (_rate_hz(time_s) / GOOD_RATE_HZ, CHECK_PEN))
    return (quality, hint) if quality < 1 else (1.0, None)


def _rate_hz(time_s: Floats) -> float:
    return 1 / float(np.median(np.diff(time_s)))

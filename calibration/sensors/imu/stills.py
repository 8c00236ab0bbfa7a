"""Finds where an inertial unit lay still. It works in any unit, raw counts too."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.ndimage import find_objects, label, uniform_filter1d

from biostation.core.samples import Floats, Motion

WINDOW_S = 0.5
SHORTEST_STILL_S = 1.0  # beside the half window that is lost at each end
QUIET_PERCENTILE = 10
NOISE_MULTIPLE = 2.5
LEAST_SHAKE = 0.001  # of the signal's range; for sensors so coarse that they show no noise
LEAST_TURNING = 0.002
LONGEST_GAP_PERIODS = 3.5
DISTINCT_DEG = 15

SIDES = ("x up", "x down", "y up", "y down", "z up", "z down")
SIDE_DIRECTIONS = np.kron(np.eye(3), [[1], [-1]])


@dataclass(frozen=True)
class Stills:
    motion: Motion
    spans: list[slice]

    @classmethod
    def of(cls, motion: Motion) -> Self:
        if len(motion.time_s) < 2:
            return cls(motion, [])
        rate_hz = 1 / float(np.median(np.diff(motion.time_s)))
        window = max(round(WINDOW_S * rate_hz), 2)
        centred = motion.acceleration_g - motion.acceleration_g.mean(axis=0)
        variance = (_running_mean(centred**2, window) - _running_mean(centred, window) ** 2).sum(axis=1)
        still = _is_quiet(np.sqrt(variance.clip(0)), LEAST_SHAKE * np.ptp(centred))
        if motion.rotation_dps is not None:  # a turn about the vertical does not show in the acceleration
            turning = motion.rotation_dps - np.median(motion.rotation_dps[still], axis=0)
            speed = np.sqrt(_running_mean(turning**2, window).sum(axis=1).clip(0))
            still &= _is_quiet(speed, LEAST_TURNING * speed.max())
        runs = (span for (span,) in find_objects(label(still)[0]))
        return cls(motion, [span for span in runs if span.stop - span.start >= SHORTEST_STILL_S * rate_hz])

    def __len__(self) -> int:
        return len(self.spans)

    def means(self, readings: Floats) -> Floats:
        return np.array([readings[span].mean(axis=0) for span in self.spans]).reshape(-1, 3)

    def upward(self, *, in_counts: bool) -> Floats:
        """Roughly where up was in each position. The zero of raw counts shows only once every side has been up."""
        means = self.means(self.motion.acceleration_g)
        if in_counts and len(means):
            means = means - (means.max(axis=0) + means.min(axis=0)) / 2
        return unit(means)

    def moves(self) -> dict[int, slice]:
        """From each position to the next, by the first one's index. One with lost readings cannot be integrated."""
        steps_s = np.diff(self.motion.time_s)
        longest_s = LONGEST_GAP_PERIODS * np.median(steps_s)
        between = (slice(before.stop, after.start) for before, after in pairwise(self.spans))
        return {index: move for index, move in enumerate(between) if steps_s[move].max() <= longest_s}


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(float).tiny))


def degrees_between(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.degrees(np.arccos((unit(first) * unit(second)).sum(axis=-1).clip(-1, 1))))


def distinct_count(upward: Floats) -> int:
    kept = np.empty((0, 3))
    for direction in upward:
        if (degrees_between(kept, direction) > DISTINCT_DEG).all():
            kept = np.vstack([kept, direction])
    return len(kept)


def _running_mean(values: Floats, window: int) -> Floats:
    return np.asarray(uniform_filter1d(values, window, axis=0))


def _is_quiet(unrest: Floats, least: float) -> np.typing.NDArray[np.bool_]:
    return np.asarray(unrest <= np.maximum(NOISE_MULTIPLE * np.percentile(unrest, QUIET_PERCENTILE), least))

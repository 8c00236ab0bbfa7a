"""Decides whether a recording is a walk, and how far it can be trusted."""

from dataclasses import dataclass

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Arrays, Floats, Motion
from biostation.edge.modalities.gait.cycles import WEAKEST_WALK_G, Cycles, steady_cycles
from biostation.edge.modalities.matcher import Features

SHORTEST_RECORDING_S, LONGEST_RECORDING_S = 3, 900
SLOWEST_RATE_HZ = 15
LARGEST_READING_G = 64
MOST_GRAVITY_ERROR_G = 0.35
FEWEST_CYCLES, AMPLE_CYCLES, MOST_CYCLES = 6, 14, 48

# Shares of the movement's power. Each leaves real walks a margin of two or more.
LEAST_IN_BOUNCE = 0.04
LEAST_IN_OTHER_HARMONICS = 0.08
LEAST_IN_OTHER_DIRECTIONS = 0.08

WALK_HINT = "Walk about thirty steps on level ground, at your usual pace and without stopping."
WEAR_HINT = "Clip the unit firmly to your belt at the hip, and walk as you usually do."
UNIT_HINT = "Ask the assistant to check the unit and its calibration."


@dataclass(frozen=True, eq=False, repr=False)
class Walk:
    cycles: Cycles
    up: Floats  # a unit vector in the unit's axes

    def features(self, arrays: Arrays) -> Features:
        """A matcher's description of this walk, with the walk's quality."""
        quality = min(1.0, len(self.cycles) / AMPLE_CYCLES)
        return Features(arrays, quality, WALK_HINT if quality < 1 else None)


def find_walk(motion: Motion) -> Walk:
    """The first MOST_CYCLES cycles of steady walking. Raises TryAgain if there are too few, or they are no walk."""
    _check_readings(motion)
    cycles = steady_cycles(motion)[:MOST_CYCLES]
    if len(cycles) < FEWEST_CYCLES:
        cause = "the unit hardly moved" if is_still(motion.acceleration_g) else "too few steady steps were found"
        raise TryAgain(cause, WALK_HINT)
    gravity_g = cycles.gravity_g.mean(axis=0)
    if abs(np.linalg.norm(gravity_g) - 1) > MOST_GRAVITY_ERROR_G:
        raise TryAgain("the unit's readings do not show gravity at 1 g", UNIT_HINT)
    up = gravity_g / np.linalg.norm(gravity_g)
    if not _moves_like_a_hip(cycles.movement_g, up):
        raise TryAgain("the movement is regular, but it is not a walk", WEAR_HINT)
    return Walk(cycles, up)


def is_still(acceleration_g: Floats) -> bool:
    return bool(acceleration_g.var(axis=0).sum() < WEAKEST_WALK_G**2)


def _check_readings(motion: Motion) -> None:
    duration_s = np.ptp(motion.time_s) if len(motion.time_s) else 0
    if duration_s < SHORTEST_RECORDING_S:
        raise TryAgain("the recording is too short to hold a walk", WALK_HINT)
    if duration_s > LONGEST_RECORDING_S:
        raise TryAgain(f"the recording is longer than {LONGEST_RECORDING_S // 60} minutes", "Record only the walk.")
    intervals_s = np.diff(motion.time_s)
    if not ((intervals_s > 0).all() and (np.abs(motion.acceleration_g) <= LARGEST_READING_G).all()):  # or NaN
        raise TryAgain("the unit gave impossible readings", UNIT_HINT)
    if np.median(intervals_s) > 1 / SLOWEST_RATE_HZ:
        raise TryAgain(f"the unit gave under {SLOWEST_RATE_HZ} readings a second", UNIT_HINT)


def _moves_like_a_hip(movement_g: Floats, up: Floats) -> bool:
    """A hip bounces once a step, is jolted by the heel and sways. A shaken or swung unit lacks one of the three."""
    harmonics = np.fft.rfft(movement_g, axis=1)
    by_harmonic = (np.abs(harmonics) ** 2).sum(axis=(0, 2))
    in_bounce = (np.abs(harmonics[:, 2] @ up) ** 2).sum()
    points = movement_g.reshape(-1, 3)
    by_direction = np.linalg.eigvalsh(points.T @ points)
    return bool(
        in_bounce / by_harmonic.sum() > LEAST_IN_BOUNCE
        and 1 - by_harmonic.max() / by_harmonic.sum() > LEAST_IN_OTHER_HARMONICS
        and 1 - by_direction.max() / by_direction.sum() > LEAST_IN_OTHER_DIRECTIONS
    )

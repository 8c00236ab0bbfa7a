"""Finds the cycles of steady walking in a recording, whichever way the unit is turned."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats, Integers, Motion
from biostation.edge.modalities.gait.resampling import RATE_HZ, resample, smooth

CYCLE_POINTS = 48
SHORTEST_STEP_S, LONGEST_STEP_S = 0.34, 0.96
GRAVITY_SMOOTHING_S = 0.7
PHASE_SMOOTHING_STEPS = 0.6  # follows a change of pace within a stride, yet passes over the jolts inside a step
WEAKEST_WALK_G = 0.06  # RMS; standing stays under 0.03 and an ordinary walk reaches 0.2 to 0.6
LEAST_LIKENESS = 0.6  # to the stride before or after; steady walking reaches 0.9
LONGEST_GAP_S = 0.2
MOST_PACE_CHANGE = 0.2
MOST_TILT_G = 0.3  # about 17 degrees from the walk's usual posture


@dataclass(frozen=True, eq=False, repr=False)
class Cycles:
    """A cycle is two steps. One starts at every step, as nothing tells the left foot from the right."""

    step: Integers  # the number of its first step: even for one foot, odd for the other
    start_s: Floats
    duration_s: Floats
    acceleration_g: Floats  # (cycles, CYCLE_POINTS, 3), in the unit's axes and with gravity

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, chosen: slice | NDArray[np.bool_]) -> Self:
        return type(self)(self.step[chosen], self.start_s[chosen], self.duration_s[chosen], self.acceleration_g[chosen])

    @property
    def end_s(self) -> Floats:
        return self.start_s + self.duration_s

    @property
    def gravity_g(self) -> Floats:
        return np.asarray(self.acceleration_g.mean(axis=1))

    @property
    def movement_g(self) -> Floats:
        return self.acceleration_g - self.gravity_g[:, None]


def steady_cycles(motion: Motion) -> Cycles:
    """The cycles that repeat a neighbour, at the walk's usual pace and posture, with no readings missing."""
    cycles = _cut_at_steps(resample(motion), motion.time_s[0])
    cycles = cycles[_repeats_a_neighbour(cycles) & ~_spans_a_gap(cycles, motion.time_s)]
    if not cycles:
        return cycles
    pace_change = np.abs(cycles.duration_s / np.median(cycles.duration_s) - 1)
    tilt_g = np.linalg.norm(cycles.gravity_g - np.median(cycles.gravity_g, axis=0), axis=1)
    return cycles[(pace_change < MOST_PACE_CHANGE) & (tilt_g < MOST_TILT_G)]


def _cut_at_steps(acceleration_g: Floats, origin_s: float) -> Cycles:
    gravity = smooth(acceleration_g, GRAVITY_SMOOTHING_S * RATE_HZ)
    movement = acceleration_g - gravity
    bounce = (movement * gravity).sum(axis=1)  # the vertical part, as gravity is a unit vector
    steps = _count_steps(bounce, _step_period(bounce, movement))

    samples = np.arange(len(steps))
    first_step = np.arange(np.ceil(steps[0]), np.floor(steps[-1]) - 1).astype(int)
    points = np.interp(first_step[:, None] + np.linspace(0, 2, CYCLE_POINTS + 1), steps, samples)
    return Cycles(
        first_step,
        origin_s + points[:, 0] / RATE_HZ,
        (points[:, -1] - points[:, 0]) / RATE_HZ,
        np.stack([np.interp(points[:, :-1], samples, axis) for axis in acceleration_g.T], axis=-1),
    )


def _step_period(bounce: Floats, movement: Floats) -> int:
    """In samples: the lag at which the bounce repeats, and at twice which the whole movement does."""
    # Levelled, so that one heavy jolt such as sitting down cannot outvote many steps.
    strength = np.sqrt(smooth((movement**2).sum(axis=1, keepdims=True), RATE_HZ / 2))
    levelled = np.column_stack([bounce, movement]) / np.maximum(strength, WEAKEST_WALK_G)
    lags = np.arange(round(SHORTEST_STEP_S * RATE_HZ), round(LONGEST_STEP_S * RATE_HZ))
    size = 1 << int(len(levelled) + 2 * lags[-1]).bit_length()
    correlation = np.fft.irfft(np.abs(np.fft.rfft(levelled, size, axis=0)) ** 2, axis=0)
    vertical, whole = (part / (part[0] or 1) for part in (correlation[:, 0], correlation[:, 1:].sum(axis=1)))
    # The bounce is opposed half a step later; that keeps a stride from passing for a step.
    halfway = (vertical[lags // 2] + vertical[(lags + 1) // 2]) / 2
    return int(lags[np.argmax(whole[2 * lags] + vertical[lags] - halfway)])


def _count_steps(bounce: Floats, period: int) -> Floats:
    """The steps taken by each sample, with fractions: the phase of the bounce's fundamental.

    Unlike the highest peak, this does not jump between the heel strike and the push-off.
    """
    nominal_rad = 2 * np.pi * np.arange(len(bounce)) / period
    demodulated = bounce[:, None] * np.column_stack([np.cos(nominal_rad), -np.sin(nominal_rad)])
    real, imaginary = smooth(demodulated, PHASE_SMOOTHING_STEPS * period).T
    steps: Floats = np.maximum.accumulate(nominal_rad + np.unwrap(np.arctan2(imaginary, real))) / (2 * np.pi)
    return steps


def _repeats_a_neighbour(cycles: Cycles) -> NDArray[np.bool_]:
    movement = cycles.movement_g
    power = (movement**2).sum(axis=2).mean(axis=1)
    shared = (movement[2:] * movement[:-2]).sum(axis=2).mean(axis=1)
    alike = shared > LEAST_LIKENESS * (power[2:] + power[:-2]) / 2
    repeats = np.zeros(len(cycles), dtype=bool)
    repeats[2:] |= alike
    repeats[:-2] |= alike
    repeats &= power > WEAKEST_WALK_G**2
    return repeats


def _spans_a_gap(cycles: Cycles, time_s: Floats) -> NDArray[np.bool_]:
    gaps = np.flatnonzero(np.diff(time_s) > LONGEST_GAP_S)
    return np.searchsorted(time_s[gaps], cycles.end_s) > np.searchsorted(time_s[gaps + 1], cycles.start_s)

"""Synthetic motions for the gait tests."""

import numpy as np

from biostation.core.samples import Motion

TIME_S = np.arange(1500) / 100


def part(motion, readings):
    return Motion(motion.time_s[readings], motion.acceleration_g[readings])


def joined(*motions):
    """One after another, at 100 Hz."""
    acceleration_g = np.concatenate([motion.acceleration_g for motion in motions])
    return Motion(np.arange(len(acceleration_g)) / 100, acceleration_g)


def at_rest(walk, seconds, noise_g=0.005):
    """The unit as it is worn in this walk, with nothing but noise."""
    count = round(100 * seconds)
    noise = np.random.default_rng(count).normal(0, noise_g, (count, 3))
    return Motion(np.arange(count) / 100, walk.acceleration_g.mean(axis=0) + noise)


def upright(movement_g):
    return Motion(TIME_S, movement_g + np.array([0, 0, 1]))


def sine(frequency_hz, amplitudes_g, phases_rad=(0, 0, 0)):
    return np.array(amplitudes_g) * np.sin(2 * np.pi * frequency_hz * TIME_S[:, None] + phases_rad)

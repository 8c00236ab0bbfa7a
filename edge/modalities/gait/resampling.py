"""Brings any sensor's readings to one even rate."""

import math

import numpy as np

from biostation.core.samples import Floats, Motion

RATE_HZ = 50
OVERSAMPLING = 8  # 400 Hz, so that the readings of the fastest sensor are averaged and not aliased


def resample(motion: Motion) -> Floats:
    """Acceleration at RATE_HZ from the first reading on, by linear interpolation and a weighted moving average."""
    elapsed_s = motion.time_s - motion.time_s[0]
    fine_s = np.arange(math.floor(elapsed_s[-1] * RATE_HZ) * OVERSAMPLING + 1) / (RATE_HZ * OVERSAMPLING)
    fine = np.column_stack([np.interp(fine_s, elapsed_s, axis) for axis in motion.acceleration_g.T])
    return smooth(fine, 0.4 * OVERSAMPLING)[::OVERSAMPLING]


def smooth(series: Floats, sigma: float) -> Floats:
    """Each column under a Gaussian window, whose width is in samples."""
    reach = math.ceil(3 * sigma)
    window = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    window /= window.sum()
    padded = np.pad(series, ((reach, reach), (0, 0)), mode="reflect")
    return np.column_stack([np.convolve(column, window, mode="valid") for column in padded.T])

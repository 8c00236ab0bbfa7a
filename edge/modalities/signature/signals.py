"""Filters for series of shape (steps, channels)."""

import numpy as np

from biostation.core.samples import Floats

RATE_HZ = 100  # every pen's readings are brought to this rate
TINY = 1e-9  # keeps a channel that never changes at zero


def window_means(time_s: Floats, values: Floats, at_s: Floats, width_s: float) -> Floats:
    """The mean over a window around each moment, whatever the rate of the readings, and even if it is uneven."""
    areas = np.diff(time_s, prepend=time_s[0])[:, None] * (values + np.vstack([values[:1], values[:-1]])) / 2
    start, end = (np.clip(at_s + side * width_s / 2, time_s[0], time_s[-1]) for side in (-1, 1))
    sums = [np.interp(end, time_s, total) - np.interp(start, time_s, total) for total in np.cumsum(areas, axis=0).T]
    return np.column_stack([total / np.maximum(end - start, TINY) for total in sums])


def resampled(time_s: Floats, values: Floats) -> Floats:
    """At RATE_HZ. Averaging keeps a fast sensor's noise from folding into the handwriting's frequencies."""
    return window_means(time_s, values, np.arange(time_s[0] + 0.5 / RATE_HZ, time_s[-1], 1 / RATE_HZ), 1 / RATE_HZ)


def smoothed(values: Floats, sigma_s: float) -> Floats:
    sigma = sigma_s * RATE_HZ
    reach = int(3 * sigma + 1)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = values[np.clip(np.arange(-reach, len(values) + reach), 0, len(values) - 1)]
    return np.column_stack([np.convolve(channel, bell / bell.sum(), "valid") for channel in padded.T])


def detail(values: Floats, sigma_s: float) -> Floats:
    """What smoothing takes away."""
    return values - smoothed(values, sigma_s)


def slope(values: Floats) -> Floats:
    return np.asarray(np.gradient(values, axis=0))


def length(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=1, keepdims=True))


def rms(vectors: Floats) -> float:
    return float(np.sqrt(np.mean(length(vectors) ** 2)))


def levelled(vectors: Floats) -> Floats:
    """Free of their unit, with peaks pressed down so that one jolt does not set the scale of everything else."""
    pressed = vectors / (length(vectors) + 0.1 * rms(vectors) + TINY) ** 0.25
    return pressed / (rms(pressed) + TINY)

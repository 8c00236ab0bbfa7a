"""The pitch of sound by normalised cross-correlation."""

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel

RATE_HZ = 4_000  # the first few harmonics carry the pitch, and stand out best from noise
HOP = 40  # samples: 10 ms
WINDOW = 96  # samples: 24 ms
SHORTEST_LAG, LONGEST_LAG = 8, 66  # samples: 500 Hz to 60 Hz
OCTAVE_COST = 0.06  # a multiple of the period correlates as well as the period itself


def track_pitch(waveform: ArrayLike, frames: int) -> tuple[Floats, Floats]:
    """Each frame's pitch in Hz, and its periodicity from 0 to about 1. Silence follows the waveform's end."""
    waveform = checked(waveform, None)
    padded = np.pad(waveform, (0, max(frames * HOP + WINDOW + LONGEST_LAG - len(waveform), 0)))
    correlation = np.empty((frames, LONGEST_LAG + 2), np.float32)
    _correlate(padded, correlation)
    lags = np.arange(SHORTEST_LAG, LONGEST_LAG + 1, dtype=np.float32)
    before, at, after = (correlation[:, SHORTEST_LAG + step : LONGEST_LAG + 1 + step] for step in (-1, 0, 1))
    is_peak = (at > before) & (at >= after) & (at > 0)
    shift = np.divide(before - after, 2 * ((before - at) + (after - at)), out=np.zeros_like(at), where=is_peak)
    height = np.where(is_peak, at - (before - after) * shift / 4, 0)  # the top of a parabola through the three
    best = np.arange(frames), np.argmax(height * (1 - OCTAVE_COST * np.log2(lags)), axis=1)
    return RATE_HZ / (lags + shift)[best], height[best]


@kernel
def _correlate(waveform: Floats, correlation: Floats) -> None:
    for frame in range(len(correlation)):
        early = waveform[frame * HOP :]
        early_energy = np.float32(0)
        for lag in range(correlation.shape[1]):
            late = early[lag:]
            product = energy = np.float32(0)
            for sample in range(WINDOW):
                product += early[sample] * late[sample]
                energy += late[sample] * late[sample]
            if lag == 0:
                early_energy = energy
            correlation[frame, lag] = product / (np.sqrt(early_energy * energy) + np.float32(1e-12))

"""The pitch of sound by normalised cross-correlation."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.tiles import filled, load, store

RATE_HZ = 4_000  # the first few harmonics carry the pitch, and stand out best from noise
HOP = 40  # samples: 10 ms
WINDOW = 96  # samples: 24 ms
SHORTEST_LAG, LONGEST_LAG = 8, 66  # samples: 500 Hz to 60 Hz
OCTAVE_COST = 0.06  # a multiple of the period correlates as well as the period itself

_LAGS = LONGEST_LAG + 2  # from none to one past the longest, which a peak there is compared with
_LANES = 64  # lags in a whole number of vectors, which reach below SHORTEST_LAG
_FIRST_LAG = _LAGS - _LANES
_REST = WINDOW - 2 * HOP
_BLOCK = 12  # samples: a part of WINDOW so short that its loop is unrolled, and the loop round it vectorised
_PREFERENCE = (1 - OCTAVE_COST * np.log2(np.arange(_LAGS).clip(1))).astype(np.float32)
f32 = np.float32


def track_pitch(waveform: ArrayLike, frames: int) -> tuple[Floats, Floats]:
    """Each frame's pitch in Hz, and its periodicity from 0 to about 1. Silence follows the waveform's end."""
    waveform = checked(waveform, None)
    padded = np.zeros((frames + 2) * HOP + WINDOW + _LAGS, f32)
    padded[: len(waveform)] = waveform[: len(padded)]
    pitch_hz, periodicity = np.empty((2, frames), f32)
    _track(padded, pitch_hz, periodicity)
    return pitch_hz, periodicity


@kernel
def _track(waveform: Floats, pitch_hz: Floats, periodicity: Floats) -> None:
    """A window is two hops and the start of a third. Each hop's products are taken once, for all its windows."""
    correlation, hops = np.empty(_LAGS, f32), np.empty((len(pitch_hz) + 2, 2, _LANES), f32)
    norms = _window_norms(waveform)
    for hop in range(len(hops)):
        opening = _lagged_products(waveform, hop * HOP, _REST)
        store(hops, 2 * hop * _LANES, opening + _lagged_products(waveform, hop * HOP + _REST, HOP - _REST))
        store(hops, (2 * hop + 1) * _LANES, opening)
    for frame in range(len(pitch_hz)):
        start = frame * HOP
        for lag in range(_FIRST_LAG, _LAGS):
            lane = lag - _FIRST_LAG
            total = hops[frame, 0, lane] + hops[frame + 1, 0, lane] + hops[frame + 2, 1, lane]
            correlation[lag] = total / (norms[start] * norms[np.uint64(start + lag)] + f32(1e-12))
        period, periodicity[frame] = _highest_peak(correlation)
        pitch_hz[frame] = RATE_HZ / period


@kernel
def _window_norms(waveform: Floats) -> Floats:
    """The norm of the window that starts at each sample. A running sum would lose a whisper that follows a shout."""
    blocks, norms = np.empty(len(waveform) - _BLOCK, f32), np.empty(len(waveform) - WINDOW, f32)
    for start in range(len(blocks)):
        energy = f32(0)
        for step in range(_BLOCK):
            energy += waveform[start + step] * waveform[start + step]
        blocks[start] = energy
    for start in range(len(norms)):
        energy = f32(0)
        for block in range(WINDOW // _BLOCK):
            energy += blocks[start + block * _BLOCK]
        norms[start] = np.sqrt(energy)
    return norms


@kernel
def _lagged_products(waveform: Floats, start: int, samples: int) -> Any:
    """Lags lie along the vector, so no sum has to cross its lanes."""
    total = filled(f32(0), 1, _LANES)
    for sample in range(start, start + samples):
        total += load(waveform, sample + _FIRST_LAG, _LANES) * load(waveform, sample, 1)
    return total


@kernel
def _highest_peak(correlation: Floats) -> tuple[f32, f32]:
    """The lag and height of the top of a parabola through the peak and its two neighbours."""
    best, period, periodicity = f32(0), f32(SHORTEST_LAG), f32(0)
    for lag in range(SHORTEST_LAG, LONGEST_LAG + 1):
        before, at, after = correlation[lag - 1], correlation[lag], correlation[lag + 1]
        if (at > before) & (at >= after) & (at > 0):
            shift = (before - after) / (f32(2) * ((before - at) + (after - at)))
            height = at - (before - after) * shift / f32(4)
            if height * _PREFERENCE[lag] > best:
                best, period, periodicity = height * _PREFERENCE[lag], f32(lag) + shift, height
    return period, periodicity

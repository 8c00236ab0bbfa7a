"""Digests that stay the same when a sample is given again, and tell nothing once the vault has keyed them."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import (
    Audio,
    DepthImage,
    Floats,
    GazeTrace,
    Image,
    Minutiae,
    Motion,
    PenTrace,
    Sample,
    UnitAnswer,
)

STEPS_AROUND_JOLT = 100
AUDIO_AROUND_JOLT_S = 0.01
SHAPE_LEVELS = 1021  # a prime, so that whole-number coordinates rarely fall on a rounding boundary


def replay_digests(sample: Sample) -> list[bytes]:
    return [hashlib.sha256(np.ascontiguousarray(essence).data).digest() for essence in _essences(sample)]


def _essences(sample: Sample) -> list[NDArray[Any]]:
    match sample:
        case Audio(waveform, rate_hz):
            return [_around_largest_jolt(waveform, max(STEPS_AROUND_JOLT, int(AUDIO_AROUND_JOLT_S * rate_hz)))]
        case Motion(acceleration_g=axes) | GazeTrace(position_px=axes):
            moving = [axis for axis in axes.T if np.count_nonzero(np.diff(axis)) > len(axis) / 2]
            return [axes, *(_around_largest_jolt(axis, STEPS_AROUND_JOLT) for axis in moving)]
        case PenTrace(position=position):
            offsets = position - position[:1]
            return [np.rint(offsets * (SHAPE_LEVELS / (np.abs(offsets).max(initial=0) or 1))).astype(np.int16)]
        case Image(pixels):
            return [pixels if pixels.ndim == 2 else pixels[..., 1]]  # a grey picture saved as colour is the same
        case DepthImage(depth_mm):
            return [depth_mm]
        case Minutiae(position_px):
            return [np.sort(position_px, axis=0).astype(np.float64)]
        case UnitAnswer():
            return []  # the unit's own sensor is all that ever sees the finger


def _around_largest_jolt(signal: Floats, reach: int) -> NDArray[np.bool_]:
    """Where the signal rises, near its largest step. Gain, offset, units and trimmed or padded ends do not alter it."""
    steps = np.diff(signal)
    jolt = int(np.argmax(np.abs(steps))) if steps.size else 0
    return steps[max(jolt - reach, 0) : jolt + reach] > 0

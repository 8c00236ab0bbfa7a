"""The phase of a ridge pattern, and the spirals in it.

A fingerprint is locally a plane wave. Where a ridge ends or forks, the wave's phase winds once round a point, so
minutiae can be read from the phase without binarising or thinning (Larkin and Fletcher's model).
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel

PERIOD_PX = 6.0  # pictures are scaled to this typical ridge period
STEP_PX = 2  # one response for each square of this side
WINDOW_PX = 20
NORMALS = 32  # filter directions in half a turn
PERIODS_PX = PERIOD_PX * 1.15 ** np.arange(-2, 4)
ACROSS_PX, ALONG_PX = 2.8, 3.8  # the filters' standard deviations, across and along the ridges

_TAPS = WINDOW_PX**2


def gabor(normal_rad: float, period_px: float) -> NDArray[np.complex128]:
    """A filter that ignores brightness and answers a matching wave with the wave's amplitude and phase."""
    y, x = np.mgrid[:WINDOW_PX, :WINDOW_PX] - (WINDOW_PX - 1) / 2
    across = x * math.cos(normal_rad) + y * math.sin(normal_rad)
    envelope = np.exp(-(across**2 / ACROSS_PX**2 + (x**2 + y**2 - across**2) / ALONG_PX**2) / 2)
    envelope /= envelope.sum()
    wave = np.exp(-2j * math.pi * across / period_px)
    return np.asarray(2 * envelope * (wave - (envelope * wave).sum()))


@cache
def _bank() -> NDArray[np.float32]:
    filters = np.array([gabor(math.pi * (n + 0.5) / NORMALS, period) for n in range(NORMALS) for period in PERIODS_PX])
    return np.stack([filters.real, filters.imag], axis=1).reshape(-1, 2, _TAPS).astype(np.float32)


def ridge_wave(
    picture: Floats, normal_rad: Floats, period_px: Floats, wanted: NDArray[np.bool_]
) -> NDArray[np.complex64]:
    """The response of the Gabor filter nearest to each square's normal (0 to pi) and period; 0 where not wanted."""
    normal_rad = checked(normal_rad, *wanted.shape)
    picture = checked(picture, *(STEP_PX * side for side in wanted.shape))
    direction = (normal_rad * (NORMALS / math.pi)).astype(np.int32).clip(0, NORMALS - 1)
    octaves = np.log(checked(period_px, *wanted.shape).clip(PERIODS_PX[0], PERIODS_PX[-1]) / PERIODS_PX[0])
    size = np.rint(octaves / math.log(PERIODS_PX[1] / PERIODS_PX[0])).astype(np.int32)
    choice = np.where(wanted, direction * len(PERIODS_PX) + size, -1).astype(np.int32)
    wave = np.zeros(wanted.shape, np.complex64)
    padded = np.pad(picture, (WINDOW_PX - STEP_PX) // 2)
    _filter(padded, choice, _bank(), np.empty(len(padded) * WINDOW_PX, np.float32), wave)
    return wave


@kernel
def _filter(
    padded: Floats, choice: NDArray[np.int32], bank: Floats, strip: Floats, wave: NDArray[np.complex64]
) -> None:
    for column in range(choice.shape[1]):
        # In a strip as wide as the window, every window is one run of memory, which vectorises.
        for y in range(padded.shape[0]):
            source, target = padded[y, STEP_PX * column :], strip[y * WINDOW_PX :]
            for x in range(WINDOW_PX):
                target[x] = source[x]
        for row in range(choice.shape[0]):
            chosen = choice[row, column]
            if chosen >= 0:
                window = strip[row * STEP_PX * WINDOW_PX :]
                real = imaginary = np.float32(0)
                for tap in range(_TAPS):
                    real += window[tap] * bank[chosen, 0, tap]
                    imaginary += window[tap] * bank[chosen, 1, tap]
                wave[row, column] = complex(real, imaginary)


def phase_steps(wave: NDArray[np.complex64], normal_rad: Floats) -> tuple[Floats, NDArray[np.int8]]:
    """For each block of four responses: radians a pixel along the normal, and turns of the phase round the block."""
    normal_rad = checked(normal_rad, *wave.shape)
    phase = checked(np.angle(wave), None, None)
    frequency, winding = np.zeros(wave.shape, np.float32), np.zeros(wave.shape, np.int8)
    _step(phase, np.cos(normal_rad), np.sin(normal_rad), frequency, winding)
    return frequency, winding


@kernel
def _wrapped(step: float, expected: float) -> float:
    turn = np.float32(2 * math.pi)
    return step - turn * np.floor((step - expected) / turn + np.float32(0.5))


@kernel
def _step(phase: Floats, normal_x: Floats, normal_y: Floats, frequency: Floats, winding: NDArray[np.int8]) -> None:
    carrier = np.float32(2 * math.pi * STEP_PX / PERIOD_PX)
    for y in range(phase.shape[0] - 1):
        for x in range(phase.shape[1] - 1):
            nx, ny = normal_x[y, x], normal_y[y, x]
            # A neighbour whose normal points the other way sees the phase run backward.
            here = phase[y, x]
            right = phase[y, x + 1] * np.sign(nx * normal_x[y, x + 1] + ny * normal_y[y, x + 1])
            below = phase[y + 1, x] * np.sign(nx * normal_x[y + 1, x] + ny * normal_y[y + 1, x])
            far = phase[y + 1, x + 1] * np.sign(nx * normal_x[y + 1, x + 1] + ny * normal_y[y + 1, x + 1])
            top, bottom = _wrapped(right - here, carrier * nx), _wrapped(far - below, carrier * nx)
            near_side, far_side = _wrapped(below - here, carrier * ny), _wrapped(far - right, carrier * ny)
            frequency[y, x] = ((top + bottom) * nx + (near_side + far_side) * ny) / (2 * STEP_PX)
            winding[y, x] = np.rint((top + far_side - bottom - near_side) / (2 * math.pi))

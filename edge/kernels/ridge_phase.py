"""The phase of a ridge pattern, and the spirals in it.

A fingerprint is locally a plane wave. Where a ridge ends or forks, the wave's phase winds once round a point, so
minutiae can be read from the phase without binarising or thinning (Larkin and Fletcher's model).
"""

import math
from functools import cache
from typing import Any

import cv2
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
_PERIOD_BOUNDS_PX = np.sqrt(PERIODS_PX[:-1] * PERIODS_PX[1:])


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
    return np.stack([filters.real, filters.imag], axis=1).reshape(NORMALS, -1, 2, _TAPS).astype(np.float32)


def ridge_wave(
    picture: Floats, normal_rad: Floats, period_px: Floats, wanted: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Amplitude and phase from the filter nearest to each square's normal (0 to pi) and period; 0 where not wanted."""
    normal_rad, period_px = checked(normal_rad, *wanted.shape), checked(period_px, *wanted.shape)
    picture = checked(picture, *(STEP_PX * side for side in wanted.shape))
    margin = (WINDOW_PX - STEP_PX) // 2
    padded = np.asarray(cv2.copyMakeBorder(picture, margin, margin, margin, margin, cv2.BORDER_CONSTANT), np.float32)
    wave = np.zeros((2, *wanted.shape), np.float32)
    _filter(padded, normal_rad, period_px, wanted, _bank(), wave)
    amplitude, phase_rad = cv2.cartToPolar(wave[0], wave[1])
    return np.asarray(amplitude), np.asarray(phase_rad)


@kernel
def _filter(
    padded: Floats, normal_rad: Floats, period_px: Floats, wanted: NDArray[np.bool_], bank: Floats, wave: Floats
) -> None:
    strip = np.empty(padded.shape[0] * WINDOW_PX, np.float32)
    for column in range(wanted.shape[1]):
        # In a strip as wide as the window, every window is one run of memory, which vectorises.
        for y in range(padded.shape[0]):
            source, target = padded[y, STEP_PX * column :], strip[y * WINDOW_PX :]
            for x in range(WINDOW_PX):
                target[x] = source[x]
        for row in range(wanted.shape[0]):
            if not wanted[row, column]:
                continue
            direction, size = min(max(int(normal_rad[row, column] * (NORMALS / math.pi)), 0), NORMALS - 1), 0
            for bound in range(len(_PERIOD_BOUNDS_PX)):
                size += period_px[row, column] > _PERIOD_BOUNDS_PX[bound]
            window = strip[row * STEP_PX * WINDOW_PX :]
            real = imaginary = np.float32(0)
            for tap in range(_TAPS):
                real += window[tap] * bank[direction, size, 0, tap]
                imaginary += window[tap] * bank[direction, size, 1, tap]
            wave[0, row, column], wave[1, row, column] = real, imaginary


def phase_steps(phase_rad: Floats, normal_rad: Floats) -> tuple[Floats, NDArray[np.int8]]:
    """For each block of four responses: radians a pixel along the normal, and turns of the phase round the block."""
    phase = checked(phase_rad, None, None)
    normal_rad = checked(normal_rad, *phase.shape)
    frequency, winding = np.zeros(phase.shape, np.float32), np.zeros(phase.shape, np.int8)
    _step(phase, np.cos(normal_rad), np.sin(normal_rad), frequency, winding)
    return frequency, winding


@kernel
def _wrapped(step: float, expected: float) -> Any:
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

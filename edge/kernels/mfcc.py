"""Mel-frequency cepstra of 16 kHz sound, in two steps so that noise can be measured or added between them."""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.core.samples import Floats, Integers
from biostation.edge.kernels.compiler import checked, kernel

RATE_HZ = 16_000
FRAME = 400  # samples: 25 ms
HOP = 160  # samples: 10 ms
FFT_SIZE = 512
MEL_BREAK_HZ = 700
LEAST_ENERGY = 1e-12  # keeps the logarithm of digital silence finite
WINDOW = np.hanning(FRAME).astype(np.float32)

_POINTS = FFT_SIZE // 2  # a real transform is done as a complex one of half the size
_LANES = 64  # frames transformed together: every inner loop runs across them, and so becomes vector code
_MANTISSA_BITS = 23
_LEAST_BITS, _ROOT_HALF_BITS = np.array([LEAST_ENERGY, 0.5**0.5], np.float32).view(np.int32)
_ROOTS = np.exp(-2j * np.pi * np.arange(FFT_SIZE) / FFT_SIZE).astype(np.complex64)
_ROW_OF_BIN = np.arange(_POINTS).reshape(4, 4, 4, 4).T.ravel()  # the passes leave the base-4 digits reversed


class MelFilters:
    """Triangular filters, evenly spaced in mel, over the power spectra of Hann-windowed frames."""

    def __init__(self, bands: int, low_hz: float, high_hz: float) -> None:
        edges = np.linspace(_mel(low_hz), _mel(high_hz), bands + 2)
        bins = _mel(np.arange(_POINTS) * RATE_HZ / FFT_SIZE)
        self.weights = np.maximum(1 - np.abs(bins - edges[1:-1, None]) / (edges[1] - edges[0]), 0).astype(np.float32)
        self._centres_hz = MEL_BREAK_HZ * np.expm1(edges[1:-1])
        self._spans = np.array([np.flatnonzero(weights)[[0, -1]] for weights in self.weights])

    def between(self, low_hz: float, high_hz: float) -> slice:
        """The bands whose centres lie in this range."""
        return slice(*np.searchsorted(self._centres_hz, [low_hz, high_hz]))

    def energies(self, waveform: ArrayLike) -> Floats:
        """(frames, bands), for each whole frame."""
        waveform = checked(waveform, None)
        if len(waveform) < FRAME:
            raise ValueError(f"expected at least {FRAME} samples, got {len(waveform)}")
        energies = np.empty((1 + (len(waveform) - FRAME) // HOP, len(self.weights)), np.float32)
        _fill_energies(waveform, self.weights, self._spans, energies)
        return energies


def cepstra(energies: ArrayLike, coefficients: int) -> Floats:
    """(frames, coefficients): the orthonormal cosine transform of the energies' logarithms."""
    energies = checked(energies, None, None)
    logarithms = np.empty_like(energies)
    _logarithms(energies.ravel().view(np.int32), logarithms.ravel())
    return logarithms @ cosines(energies.shape[1], coefficients)


@cache
def cosines(bands: int, coefficients: int) -> Floats:
    waves = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(coefficients)))
    return np.asarray(waves / np.linalg.norm(waves, axis=0), np.float32)


def _mel(hz: ArrayLike) -> Floats:
    return np.log1p(np.divide(hz, MEL_BREAK_HZ))


@kernel
def _fill_energies(waveform: Floats, filters: Floats, spans: Integers, energies: Floats) -> None:
    points, spare = np.empty((_POINTS, 2, _LANES), np.float32), np.empty((_POINTS, 2, _LANES), np.float32)
    power = spare.reshape(2 * _POINTS, _LANES)  # free after the last pass, and still in the cache
    total = np.empty(_LANES, np.float32)
    for first in range(0, len(energies), _LANES):
        block = energies[first : first + _LANES]
        _load_frames(waveform[first * HOP :], len(block), WINDOW, points)
        for size in (1, 4, 16, 64):
            _butterflies(points, size, _ROOTS, spare)
            points, spare = spare, points
        _power_spectrum(points, _ROOTS, _ROW_OF_BIN, power)
        _apply_filters(power, filters, spans, total, block)


@kernel
def _load_frames(waveform: Floats, frames: int, window: Floats, points: Floats) -> None:
    """Even samples become real parts and odd ones imaginary parts. What no sample fills is zero."""
    rows = points.reshape(FFT_SIZE, _LANES)
    for sample in range(FFT_SIZE):
        filled = frames if sample < FRAME else 0
        if filled:
            weight, column = window[sample], waveform[sample:]
            for lane in range(filled):
                rows[sample, lane] = weight * column[lane * HOP]
        for lane in range(_LANES - filled):
            rows[sample, _LANES - 1 - lane] = 0


@kernel
def _butterflies(source: Floats, block: int, roots: NDArray[np.complex64], target: Floats) -> None:
    """One radix-4 pass of Pease's transform, whose rows lie the same way in every pass.

    With constant distances and separate buffers, the compiler can prove that lanes do not overlap; in place it cannot.
    """
    quarters, fours = source.reshape(4, _POINTS // 4, 2, _LANES), target.reshape(_POINTS // 4, 8 * _LANES)
    for point in range(_POINTS // 4):
        turn = 2 * (point - point % block)
        root_1, root_2, root_3 = roots[turn], roots[2 * turn], roots[3 * turn]
        for lane in range(_LANES):
            a = complex(quarters[0, point, 0, lane], quarters[0, point, 1, lane])
            b = complex(quarters[1, point, 0, lane], quarters[1, point, 1, lane])
            c = complex(quarters[2, point, 0, lane], quarters[2, point, 1, lane])
            d = complex(quarters[3, point, 0, lane], quarters[3, point, 1, lane])
            turned = complex((b - d).imag, (d - b).real)
            a, b, c, d = a + c + b + d, (a - c + turned) * root_1, (a + c - b - d) * root_2, (a - c - turned) * root_3
            fours[point, lane], fours[point, _LANES + lane] = a.real, a.imag
            fours[point, 2 * _LANES + lane], fours[point, 3 * _LANES + lane] = b.real, b.imag
            fours[point, 4 * _LANES + lane], fours[point, 5 * _LANES + lane] = c.real, c.imag
            fours[point, 6 * _LANES + lane], fours[point, 7 * _LANES + lane] = d.real, d.imag


@kernel
def _power_spectrum(points: Floats, roots: NDArray[np.complex64], row_of_bin: Integers, power: Floats) -> None:
    """Each bin and its mirror image hold the spectra of the even and the odd samples, which one butterfly joins."""
    for index in range(_POINTS):
        root = roots[index]
        own, mirror = points[row_of_bin[index]], points[row_of_bin[-index % _POINTS]]
        for lane in range(_LANES):
            odd_real, odd_imag = own[1, lane] + mirror[1, lane], mirror[0, lane] - own[0, lane]
            real = own[0, lane] + mirror[0, lane] + odd_real * root.real - odd_imag * root.imag
            imag = own[1, lane] - mirror[1, lane] + odd_real * root.imag + odd_imag * root.real
            power[index, lane] = np.float32(0.25) * (real * real + imag * imag)


@kernel
def _apply_filters(power: Floats, filters: Floats, spans: Integers, total: Floats, energies: Floats) -> None:
    for band in range(len(filters)):
        for lane in range(_LANES):
            total[lane] = 0
        for index in range(spans[band, 0], spans[band, 1] + 1):
            weight, row = filters[band, index], power[index]
            for lane in range(_LANES):
                total[lane] += weight * row[lane]
        for lane in range(len(energies)):
            energies[lane, band] = total[lane]


@kernel
def _logarithms(bits: Integers, logarithms: Floats) -> None:
    """Natural logarithms of floats, given their bits, as vector code: the library's is called one value at a time.

    The exponent is split off to leave a mantissa near 1, where log m = 2 artanh((m - 1) / (m + 1)) converges quickly.
    """
    for index in range(len(bits)):
        floored = max(bits[index], _LEAST_BITS)
        exponent = np.int32(floored - _ROOT_HALF_BITS) >> _MANTISSA_BITS
        mantissa = np.int32(floored - (exponent << _MANTISSA_BITS)).view(np.float32)
        ratio = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
        square = ratio * ratio
        series = np.float32(2) + square * (np.float32(2 / 3) + square * np.float32(2 / 5))
        logarithms[index] = np.float32(np.int32(exponent)) * np.float32(math.log(2)) + ratio * series

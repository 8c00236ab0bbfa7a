"""Mel-frequency cepstra of 16 kHz sound, in two steps so that noise can be measured or added between them."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats, Integers
from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.tiles import filled, load, load_rows, rows_of, store, store_rows, transposed

RATE_HZ = 16_000
FRAME = 400  # samples: 25 ms
HOP = 160  # samples: 10 ms
FFT_SIZE = 512
MEL_BREAK_HZ = 700
LEAST_ENERGY = 1e-12  # keeps the logarithm of digital silence finite
WINDOW = np.hanning(FRAME).astype(np.float32)

_POINTS = FFT_SIZE // 2  # a real transform is done as a complex one of half the size
_LANES = 8  # frames transformed together, one to a lane
_POINT = 2 * _LANES  # values: the real parts, then the imaginary ones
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
        frames = 1 + (len(waveform) - FRAME) // HOP
        if frames < _LANES:
            waveform = np.pad(waveform, (0, (_LANES - frames) * HOP))
        energies = np.empty((max(frames, _LANES), len(self.weights)), np.float32)
        _fill_energies(waveform, self.weights, self._spans, energies)
        return energies[:frames]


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
    points, power = np.empty((_POINTS, _POINT), np.float32), np.empty((_POINTS, _LANES), np.float32)
    total = np.empty(_LANES, np.float32)
    for block in range(0, len(energies), _LANES):
        first = min(block, len(energies) - _LANES)  # the last block overlaps the one before
        _load_frames(waveform, first * HOP, points)
        for quarter in (64, 16, 4, 1):
            _butterflies(points, quarter)
        _power_spectrum(points, power)
        for band in range(len(filters)):
            energy = filled(np.float32(0), 1, _LANES)
            for index in range(spans[band, 0], spans[band, 1] + 1):
                energy += load(power, index * _LANES, _LANES) * filters[band, np.uint64(index)]
            store(total, 0, energy)
            for lane in range(_LANES):
                energies[np.uint64(first + lane), band] = total[lane]


@kernel
def _load_frames(waveform: Floats, start: int, points: Floats) -> None:
    """Even samples become real parts and odd ones imaginary parts. What no sample fills is zero."""
    for sample in range(0, FRAME, _LANES):
        windowed = load_rows(waveform, start + sample, HOP, _LANES, _LANES) * load(WINDOW, sample, _LANES)
        store_rows(points, sample * _LANES, _LANES, transposed(windowed))
    for sample in range(FRAME, FFT_SIZE):
        store(points, sample * _LANES, filled(np.float32(0), 1, _LANES))


@kernel
def _butterflies(points: Floats, quarter: int) -> None:
    """One radix-4 pass in place, over transforms of four times this many points."""
    for offset in range(quarter):
        turn = np.uint64(offset * (FFT_SIZE // 4 // quarter))
        root_1, root_2, root_3 = _ROOTS[turn], _ROOTS[turn + turn], _ROOTS[turn + turn + turn]
        for point in range(offset, _POINTS, 4 * quarter):
            a, b, c, d = rows_of(load_rows(points, point * _POINT, quarter * _POINT, 4, _LANES))
            ai, bi, ci, di = rows_of(load_rows(points, point * _POINT + _LANES, quarter * _POINT, 4, _LANES))
            a, c, b, d, ai, ci, bi, di = a + c, a - c, b + d, b - d, ai + ci, ai - ci, bi + di, bi - di
            store(points, point * _POINT, a + b)
            store(points, point * _POINT + _LANES, ai + bi)
            _store_turned(points, point + quarter, c + di, ci - d, root_1)
            _store_turned(points, point + 2 * quarter, a - b, ai - bi, root_2)
            _store_turned(points, point + 3 * quarter, c - di, ci + d, root_3)


@kernel
def _store_turned(points: Floats, point: int, real: Any, imag: Any, root: np.complex64) -> None:
    store(points, point * _POINT, real * root.real - imag * root.imag)
    store(points, point * _POINT + _LANES, real * root.imag + imag * root.real)


@kernel
def _power_spectrum(points: Floats, power: Floats) -> None:
    """Each bin and its mirror image hold the spectra of the even and the odd samples, which one butterfly joins."""
    for index in range(_POINTS):
        own, own_imag = rows_of(load_rows(points, _ROW_OF_BIN[index] * _POINT, _LANES, 2, _LANES))
        mirror, mirror_imag = rows_of(load_rows(points, _ROW_OF_BIN[-index % _POINTS] * _POINT, _LANES, 2, _LANES))
        root, odd_real, odd_imag = _ROOTS[index], own_imag + mirror_imag, mirror - own
        real = own + mirror + odd_real * root.real - odd_imag * root.imag
        imag = own_imag - mirror_imag + odd_real * root.imag + odd_imag * root.real
        store(power, index * _LANES, 0.25 * (real * real + imag * imag))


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

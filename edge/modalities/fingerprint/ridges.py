"""Segmentation and enhancement: where the ridges are, how they run, and their phase."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.ridge_phase import PERIOD_PX, STEP_PX, phase_steps, ridge_wave

STEPS_A_PERIOD = round(PERIOD_PX / STEP_PX)
FAINTEST_CONTRAST = 0.12  # of the print's strong parts
GREY_LEVEL_NOISE = 0.3
SURVEY_ROWS = 5
SMUDGED, CLEAN = 0.2, 0.9  # the filters' response, where a perfect wave gives 1


@dataclass(frozen=True, eq=False, repr=False)
class Ridges:
    """Maps with one value for each square of STEP_PX pixels."""

    phase_rad: Floats  # its cosine is the enhanced picture
    winding: NDArray[np.int8]  # +1 or -1 at a minutia
    normal_rad: Floats  # across the ridges, 0 to pi, with y down
    period_px: Floats
    clarity: Floats  # 0 off the finger, 1 on clean ridges


def trace_ridges(pixels: Floats) -> Ridges:
    even, touched = _even_contrast(pixels)
    normal_rad, coherence = _flow(even, touched)
    period_px = _periods(even, normal_rad, touched)
    amplitude, phase_rad = ridge_wave(even, normal_rad, period_px, touched)
    strength = _smooth(amplitude, 1.0)
    # Without specks, pinholes and the rim, where every ridge seems to end.
    finger = _smooth(touched & (strength > SMUDGED), 1.2) > 0.7
    clarity = ((strength - SMUDGED) / (CLEAN - SMUDGED)).clip(0, 1) * np.sqrt(coherence) * finger
    return Ridges(phase_rad, phase_steps(phase_rad, normal_rad)[1], normal_rad, period_px, clarity)


def _smooth(values: NDArray[Any], periods: float) -> Floats:
    """A Gaussian blur of a map, with its deviation in ridge periods."""
    deviation = periods * STEPS_A_PERIOD
    side = 2 * math.ceil(2.3 * deviation) + 1
    return np.asarray(cv2.GaussianBlur(values.astype(np.float32, copy=False), (side, side), deviation))


def _by_step(values: NDArray[Any]) -> Floats:
    return np.asarray(cv2.resize(values, None, fx=1 / STEP_PX, fy=1 / STEP_PX, interpolation=cv2.INTER_AREA))


def _even_contrast(pixels: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The ridges as a wave of amplitude 1, be the skin dry or wet, and the map of where skin touches."""
    band = cv2.GaussianBlur(pixels, (5, 5), 0.7) - cv2.GaussianBlur(pixels, (13, 13), PERIOD_PX / 2.5)
    amplitude = np.sqrt(2 * _smooth(_by_step(band * band), 0.6))
    ranked = np.sort(amplitude[::STEPS_A_PERIOD, ::STEPS_A_PERIOD], axis=None)
    faintest = FAINTEST_CONTRAST * float(ranked[len(ranked) * 9 // 10]) + GREY_LEVEL_NOISE
    gain = cv2.resize(1 / np.maximum(amplitude, faintest), None, fx=STEP_PX, fy=STEP_PX)
    return band * gain, amplitude > faintest


def _flow(even: Floats, touched: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The ridges' normal, and how much of the gradient lies along it, from the structure tensor."""
    dx, dy = cv2.Scharr(even, -1, 1, 0), cv2.Scharr(even, -1, 0, 1)
    xx, yy, xy = (_smooth(_by_step(product) * touched, 1.0) for product in (dx * dx, dy * dy, dx * dy))
    contrast, doubled_rad = cv2.cartToPolar(xx - yy, 2 * xy)
    return doubled_rad / 2, contrast / (xx + yy + 1e-3)


def _periods(even: Floats, normal_rad: Floats, touched: NDArray[np.bool_]) -> Floats:
    """The local period, from how fast the phase runs under filters of the typical period."""
    # The period changes slowly, so one pair of rows in each SURVEY_ROWS is enough.
    surveyed = touched & (np.arange(len(touched)) % SURVEY_ROWS < 2)[:, None]
    amplitude, phase_rad = ridge_wave(even, normal_rad, np.full(touched.shape, PERIOD_PX, np.float32), surveyed)
    weight = amplitude * np.roll(amplitude, -1, axis=0)
    usual = 2 * math.pi / PERIOD_PX
    excess = phase_steps(phase_rad, normal_rad)[0].clip(usual / 2, usual * 1.6) - usual
    return 2 * math.pi / (usual + _smooth(weight * excess, 1.5) / (_smooth(weight, 1.5) + 1e-4))

"""Sound as frames, a hundred a second, and which of them are speech."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import soxr
from numpy.typing import NDArray

from biostation.core.samples import Audio, Floats
from biostation.edge.kernels import mfcc, pitch

FRAMES_A_SECOND = mfcc.RATE_HZ // mfcc.HOP
FILTERS = mfcc.MelFilters(bands=64, low_hz=50, high_hz=7600)
VOWEL_BANDS = FILTERS.between(100, 1400)
NOISE_QUANTILE = 0.15  # even fluent speech leaves each band empty this often
SPEECH_OVER_NOISE_DB = 9
SPEECH_RANGE_DB = 28  # fainter frames say more about the room than about the speaker
VOICED_PERIODICITY = 0.6


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    energies: Floats  # (frames, bands)
    pitch_hz: Floats
    periodicity: Floats

    @cached_property
    def speech(self) -> NDArray[np.bool_]:
        """Each band is held against its own noise, so that a rumble or a hiss hides only the bands that it fills."""
        noise = quantile(self.energies, NOISE_QUANTILE) + mfcc.LEAST_ENERGY
        level_db = decibels((self.energies / noise).mean(axis=1))
        audible = level_db > SPEECH_OVER_NOISE_DB
        return audible & (level_db > quantile(level_db[audible], 0.9) - SPEECH_RANGE_DB) if audible.any() else audible

    @property
    def periodic(self) -> NDArray[np.bool_]:
        return self.periodicity > VOICED_PERIODICITY

    @property
    def vowel_energy(self) -> Floats:
        return np.asarray(self.energies[:, VOWEL_BANDS].sum(axis=1))


def analyse(audio: Audio) -> Analysis:
    waveform = (audio.waveform - audio.waveform.mean()).astype(np.float32, copy=False)
    if audio.rate_hz != mfcc.RATE_HZ:
        waveform = soxr.resample(waveform, audio.rate_hz, mfcc.RATE_HZ)
    energies = FILTERS.energies(waveform)
    low_band = soxr.resample(waveform, mfcc.RATE_HZ, pitch.RATE_HZ, quality="LQ")
    return Analysis(energies, *pitch.track_pitch(low_band, len(energies)))


def decibels(energy: Floats) -> Floats:
    return np.asarray(10 * np.log10(energy + mfcc.LEAST_ENERGY))


def quantile(values: Floats, share: float) -> Floats:
    """Along the first axis. At these sizes a sort is several times quicker than np.quantile."""
    return np.asarray(np.sort(values, axis=0)[int(share * len(values))])

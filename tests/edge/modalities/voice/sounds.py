"""Synthetic sounds, and what rooms and lines do to them."""

import numpy as np
import soxr

from biostation.core.samples import Audio

RATE_HZ = 16_000
TIME_S = np.arange(4 * RATE_HZ) / RATE_HZ


def sound(waveform, rate_hz=RATE_HZ):
    return Audio(np.asarray(waveform, np.float32), rate_hz)


def hiss(level, length=TIME_S.size, seed=0):
    return np.random.default_rng(seed).normal(0, level, length)


def noisy(audio, snr_db, seed=0):
    return sound(audio.waveform + hiss(audio.waveform.std() * 10 ** (-snr_db / 20), len(audio.waveform), seed))


def resampled(audio, rate_hz):
    return sound(soxr.resample(audio.waveform, audio.rate_hz, rate_hz), rate_hz)


def telephoned(audio):
    """Cut to 300-3400 Hz, though still stored at the full rate."""
    spectrum = np.fft.rfft(audio.waveform)
    hertz = np.linspace(0, audio.rate_hz / 2, len(spectrum))
    return sound(np.fft.irfft(spectrum * ((hertz > 300) & (hertz < 3400))))

import numpy as np
import pytest
import scipy.fft

from biostation.edge.kernels.mfcc import FFT_SIZE, FRAME, HOP, LEAST_ENERGY, RATE_HZ, MelFilters, cepstra

FILTERS = MelFilters(64, 50, 7600)


def slow_energies(waveform):
    frames = [waveform[start : start + FRAME] for start in range(0, len(waveform) - FRAME + 1, HOP)]
    return np.abs(np.fft.rfft(frames * np.hanning(FRAME), FFT_SIZE)[:, :-1]) ** 2 @ FILTERS.weights.T


@pytest.mark.parametrize("frames", [1, 2, 7, 8, 9, 200])
def test_energies_agree_with_the_oracle_on_both_sides_of_a_block(frames):
    waveform = np.random.default_rng(frames).standard_normal(FRAME + frames * HOP - 1)
    np.testing.assert_allclose(FILTERS.energies(waveform), slow_energies(waveform), rtol=1e-3)


@pytest.mark.parametrize("tone_hz", [300, 1000, 6000])
def test_a_tone_peaks_in_its_own_band(tone_hz):
    energies = FILTERS.energies(np.sin(2 * np.pi * tone_hz / RATE_HZ * np.arange(FRAME)))
    assert energies.argmax() in range(64)[FILTERS.between(0.92 * tone_hz, 1.08 * tone_hz)]


def test_cepstra_agree_with_the_oracle_from_silence_to_huge_energies():
    energies = 10 ** np.random.default_rng(0).uniform(-20, 30, (50, 37))
    energies[0] = 0
    expected = scipy.fft.dct(np.log(np.maximum(energies, LEAST_ENERGY)), norm="ortho")[:, :20]
    np.testing.assert_allclose(cepstra(energies, 20), expected, atol=2e-4)


@pytest.mark.parametrize("waveform", [np.zeros(FRAME - 1), np.zeros((FRAME, 2)), np.full(FRAME, np.nan)])
def test_bad_waveforms_never_reach_the_kernels(waveform):
    with pytest.raises(ValueError, match="expected"):
        FILTERS.energies(waveform)

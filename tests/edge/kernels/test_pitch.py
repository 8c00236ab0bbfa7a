import numpy as np
import pytest

from biostation.edge.kernels.pitch import HOP, RATE_HZ, WINDOW, track_pitch


def buzz(pitch_hz):
    phase = 2 * np.pi * pitch_hz / RATE_HZ * np.arange(RATE_HZ)
    return sum(np.sin(harmonic * phase) / harmonic for harmonic in (1, 2, 3))


@pytest.mark.parametrize("pitch_hz", [70, 113, 190, 265, 380])
def test_pitch_is_found_between_samples_and_in_the_right_octave(pitch_hz):
    found_hz, periodicity = track_pitch(buzz(pitch_hz), 90)
    np.testing.assert_allclose(found_hz, pitch_hz, rtol=0.01)
    assert periodicity.min() > 0.95


def test_periodicity_is_the_correlation_one_period_apart():
    waveform = buzz(100) + np.random.default_rng(0).normal(0, 0.3, RATE_HZ)
    found_hz, periodicity = track_pitch(waveform, 90)
    for frame, lag in enumerate(np.rint(RATE_HZ / found_hz).astype(int)):
        early, late = waveform[frame * HOP :][:WINDOW], waveform[frame * HOP + lag :][:WINDOW]
        assert periodicity[frame] == pytest.approx(early @ late / np.sqrt(early @ early * late @ late), abs=0.02)


def test_a_whisper_after_a_shout_is_tracked_as_if_alone():
    whisper = 1e-4 * buzz(190)
    after_shout = np.array(track_pitch(np.concatenate([buzz(113), whisper]), 190))[:, RATE_HZ // HOP :]
    np.testing.assert_allclose(after_shout, track_pitch(whisper, 90), rtol=1e-4)


def test_noise_and_frames_past_the_end_are_not_periodic():
    _, periodicity = track_pitch(np.random.default_rng(0).standard_normal(RATE_HZ), 150)
    assert periodicity[:95].max() < 0.5
    assert not periodicity[100:].any()

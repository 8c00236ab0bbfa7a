import numpy as np

from biostation.simulators.people.voice import voice


def test_an_attempt_is_repeatable_and_unlike_any_other():
    np.testing.assert_array_equal(voice(1, 2).waveform, voice(1, 2).waveform)
    assert len({voice(person, attempt).waveform.tobytes() for person in range(3) for attempt in range(3)}) == 9


def test_a_phrase_lasts_a_few_seconds_and_never_clips():
    for audio in (voice(person, 0) for person in (0, 5, 1000)):
        assert 3 < len(audio.waveform) / audio.rate_hz < 5
        assert 0.1 < np.abs(audio.waveform).max() < 0.9

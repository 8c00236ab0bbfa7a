import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.files.audio import read_audio
from biostation.edge.modalities.voice.capture import LONGEST_PHRASE_S, PhraseEndpointer
from biostation.simulators.people.voice import voice
from tests.edge.modalities.voice.sounds import RATE_HZ, hiss, sound

SPEECH = voice(1, 0).waveform


def in_a_room(speech, before_s=0.5, after_s=2.5, level=1e-3):
    padded = np.pad(speech, (int(before_s * RATE_HZ), int(after_s * RATE_HZ)))
    return padded + hiss(level, len(padded))


def capture(stream, piece=320):
    endpointer = PhraseEndpointer()
    complete = any(endpointer.feed(sound(stream[start : start + piece])) for start in range(0, len(stream), piece))
    return complete, endpointer.sample().waveform


@pytest.mark.parametrize(("before_s", "level"), [(0, 0), (0.5, 1e-3), (0.5, 0.01), (20, 1e-3)])
def test_the_phrase_is_cut_out_whole(before_s, level):
    complete, phrase = capture(in_a_room(SPEECH, before_s, level=level))
    assert complete
    assert len(phrase) == pytest.approx(len(SPEECH), abs=0.5 * RATE_HZ)
    assert phrase @ phrase > 0.99 * SPEECH @ SPEECH


def test_the_length_of_the_pieces_does_not_matter():
    stream = in_a_room(SPEECH)
    for piece in (37, 1601, len(stream)):
        np.testing.assert_array_equal(capture(stream, piece)[1], capture(stream)[1])


def test_pauses_between_digits_do_not_end_the_phrase():
    digits = np.concatenate([np.pad(word, (0, RATE_HZ)) for word in np.array_split(SPEECH, 5)])
    _, phrase = capture(in_a_room(digits))
    assert phrase @ phrase > 0.99 * SPEECH @ SPEECH


def test_a_word_aside_is_not_the_phrase():
    _, phrase = capture(in_a_room(np.concatenate([SPEECH[:7500], np.zeros(3 * RATE_HZ), SPEECH])))
    assert len(phrase) == pytest.approx(len(SPEECH), abs=0.5 * RATE_HZ)


def test_endless_speech_is_cut_short():
    complete, phrase = capture(np.tile(SPEECH, 6))
    assert complete
    assert len(phrase) == pytest.approx(LONGEST_PHRASE_S * RATE_HZ, abs=RATE_HZ)


def test_a_stream_that_stops_early_gives_what_there_is():
    complete, phrase = capture(in_a_room(SPEECH, after_s=0))
    assert not complete
    assert len(phrase) > 0.9 * len(SPEECH)


@pytest.mark.parametrize("stream", [[], np.zeros(RATE_HZ), np.full(RATE_HZ, np.nan), in_a_room(hiss(0.2))])
def test_without_speech_there_is_no_sample(stream):
    with pytest.raises(TryAgain, match="no speech"):
        capture(stream)


def test_real_digits_are_captured_in_a_cafe(real_data):
    digits = read_audio(real_data / "voice-digits" / "s001" / "01.flac").waveform
    stream, cafe = in_a_room(digits, level=0), read_audio(real_data / "noise" / "cafe.flac").waveform
    complete, phrase = capture(stream + cafe[: len(stream)] * digits.std() / cafe.std() / np.sqrt(10))
    assert complete
    assert len(phrase) == pytest.approx(len(digits), abs=0.6 * RATE_HZ)

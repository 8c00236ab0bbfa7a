import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.files.audio import read_audio
from biostation.edge.modalities.voice.analysis import FRAMES_A_SECOND
from biostation.edge.modalities.voice.quality import LONGEST_S, quality_of, usable_speech
from biostation.simulators.people.voice import voice
from tests.edge.modalities.voice.sounds import RATE_HZ, TIME_S, hiss, noisy, sound

SPEECH = voice(0, 0).waveform
ON_AND_OFF = np.sin(2 * np.pi * 2 * TIME_S) > 0
TONE = 0.3 * np.sin(2 * np.pi * 440 * TIME_S)
BUZZ = 0.3 * (120 * TIME_S % 1 - 0.5)
UNUSABLE = {
    "empty": (sound([]), "silent"),
    "one sample": (sound([0.5]), "silent"),
    "constant": (sound(np.full(RATE_HZ, 0.2)), "silent"),
    "faint": (sound(SPEECH / 1000), "too quiet"),
    "clipped": (sound(np.clip(SPEECH * 40, -1, 1)), "clipped"),
    "clipped, then turned down": (sound(np.clip(SPEECH * 40, -1, 1) / 10), "clipped"),
    "one syllable": (sound(np.append(SPEECH[:8000], hiss(2e-4))), "too little"),
    "drowned": (noisy(sound(SPEECH), -2), "too noisy"),
    "tone": (sound(TONE), "steady"),
    "hum": (sound(BUZZ + hiss(1e-3)), "steady"),
    "hiss": (sound(hiss(0.1)), "steady"),
    "hiss after digital silence": (sound(np.pad(hiss(0.1), RATE_HZ)), "steady"),
    "beeps": (sound(TONE * ON_AND_OFF + hiss(1e-3)), "not speech"),
    "buzzer": (sound(BUZZ * ON_AND_OFF + hiss(1e-3)), "not speech"),
    "sweep": (sound(0.3 * np.sin(2 * np.pi * 200 * TIME_S**2) * ON_AND_OFF + hiss(1e-3)), "not speech"),
    "bursts of hiss": (sound(hiss(0.1) * ON_AND_OFF + hiss(1e-3, seed=1)), "not speech"),
    "not a number": (sound(np.append(SPEECH, np.nan)), "damaged"),
    "huge": (sound(SPEECH * 1e30), "damaged"),
    "no rate": (sound(SPEECH, 0), "sample rate"),
}


@pytest.mark.parametrize(("audio", "cause"), UNUSABLE.values(), ids=UNUSABLE)
def test_unusable_sound_is_refused_with_its_cause(audio, cause):
    with pytest.raises(TryAgain, match=cause):
        usable_speech(audio)


def test_quality_falls_with_noise():
    assert quality_of(usable_speech(sound(SPEECH))) == (1, None)
    (fair, _), (poor, hint) = (quality_of(usable_speech(noisy(sound(SPEECH), snr_db))) for snr_db in (12, 8))
    assert 0 < poor < fair < 1
    assert "quieter" in hint


def test_a_short_phrase_counts_for_less():
    quality, hint = quality_of(usable_speech(sound(SPEECH[: 3 * RATE_HZ // 2])))
    assert quality < 1
    assert "three seconds" in hint


def test_only_the_start_of_a_long_recording_is_analysed():
    assert len(usable_speech(sound(np.tile(SPEECH, 40))).energies) <= LONGEST_S * FRAMES_A_SECOND


def test_real_recordings_pass_though_some_are_lightly_clipped(real_data):
    paths = sorted(real_data.glob("voice-*/s02[57]/*.flac"))
    assert min(quality_of(usable_speech(read_audio(path)))[0] for path in paths) > 0.9


@pytest.mark.parametrize("name", ["cafe", "street", "rain", "office", "babble"])
def test_real_noise_alone_is_refused(real_data, name):
    with pytest.raises(TryAgain):
        usable_speech(read_audio(real_data / "noise" / f"{name}.flac"))

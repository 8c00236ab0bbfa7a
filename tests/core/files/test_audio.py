import contextlib

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import InputError
from biostation.core.files.audio import read_audio

SOUND = np.random.default_rng(0).uniform(-0.3, 0.3, 48_000)


@pytest.mark.parametrize(("suffix", "tolerance"), [("wav", 1e-4), ("flac", 1e-4), ("ogg", 0.15)])
def test_the_loudest_channel_is_taken_at_its_own_rate(tmp_path, suffix, tolerance):
    soundfile.write(tmp_path / f"a.{suffix}", np.column_stack([0 * SOUND, SOUND, -0.5 * SOUND]), 44_100)
    audio = read_audio(tmp_path / f"a.{suffix}")
    assert audio.rate_hz == 44_100
    assert np.abs(audio.waveform - SOUND).mean() < tolerance


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "aiff"])
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.9])
def test_a_cut_off_file_is_refused(tmp_path, suffix, kept):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, SOUND, 16_000)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"a.{suffix}: .*cut off"):
        read_audio(path)


def test_a_wav_that_was_written_to_a_pipe_is_whole(tmp_path):
    soundfile.write(tmp_path / "a.wav", SOUND, 16_000)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    assert len(read_audio(tmp_path / "a.wav").waveform) == len(SOUND)


def test_nan_is_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.append(SOUND, np.nan), 16_000, subtype="FLOAT")
    with pytest.raises(InputError, match="NaN"):
        read_audio(tmp_path / "a.wav")


def test_an_hour_of_silence_is_refused_unread(tmp_path):
    soundfile.write(tmp_path / "a.flac", np.zeros(3_600_000, dtype=np.int16), 1000)
    with pytest.raises(InputError, match="longer than 10 minutes"):
        read_audio(tmp_path / "a.flac")


@given(place=st.integers(0, 60), byte=st.integers(0, 255))
def test_a_damaged_header_is_read_soundly_or_refused(tmp_path_factory, place, byte):
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    soundfile.write(path, SOUND[:100], 16_000)
    content = bytearray(path.read_bytes())
    content[place] = byte
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        assert np.isfinite(read_audio(path).waveform).all()

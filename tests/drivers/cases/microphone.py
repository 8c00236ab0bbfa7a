import numpy as np

from biostation.core.samples import Audio
from tests.drivers.contract import Case, joined

SECONDS = 2


def sweep(rate_hz=22_050):
    time_s = np.arange(SECONDS * rate_hz) / rate_hz
    return Audio((0.5 * np.cos(2 * np.pi * (200 + 300 * time_s) * time_s)).astype(np.float32), rate_hz)


def check(_, samples):
    audio, expected = joined(samples), sweep(16_000).waveform
    loud = np.flatnonzero(abs(audio.waveform) > 0.2)
    assert (audio.rate_hz, audio.waveform.dtype) == (16_000, np.float32)
    assert abs(loud[-1] - loud[0] - len(expected)) < 5
    # The sound starts between two samples, which at these pitches leaves up to 0.15.
    assert abs(audio.waveform[loud[0] :][: len(expected)] - expected)[10:-10].max() < 0.2
    assert abs(audio.waveform[loud[0] : loud[-1]].std() - expected.std()) < 0.002
    assert loud[0] >= 0.5 * 16_000 and len(audio.waveform) - loud[-1] >= 2.5 * 16_000


CASE = Case(sweep, check, lambda audio: abs(audio.waveform).max() > 0.01, packets_to_drop=12)

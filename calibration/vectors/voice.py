"""A voice as statistics of its MFCCs, with less trust in a noisy one."""

from dataclasses import dataclass

import numpy as np

from biostation.core.samples import Audio, Floats
from biostation.edge.kernels.mfcc import cepstra
from biostation.edge.modalities.voice.analysis import FRAMES_A_SECOND, decibels
from biostation.edge.modalities.voice.features import DYNAMIC_RANGE
from biostation.edge.modalities.voice.quality import GOOD_SNR_DB, usable_speech

VOICED_S = 7
CEPSTRA = 40
SNR_FRAME_S = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class VoiceVector:
    values: Floats
    trust: float


def mfcc_vector(audio: Audio) -> VoiceVector:
    """Each cepstrum's mean and spread, without the loudness. Raises TryAgain unless this is usable speech."""
    analysis = usable_speech(audio)
    energies = analysis.energies[analysis.speech][: VOICED_S * FRAMES_A_SECOND]
    shapes = cepstra(energies + DYNAMIC_RANGE * energies.mean(), CEPSTRA)[:, 1:]
    trust = float(np.clip(voiced_snr_db(audio) / GOOD_SNR_DB, 0, 1))
    return VoiceVector(np.append(shapes.mean(axis=0), shapes.std(axis=0)), trust)


def voiced_snr_db(audio: Audio) -> float:
    """The mean energy of voiced frames over that of the others. They part halfway, in decibels, from quiet to loud."""
    step = round(SNR_FRAME_S * audio.rate_hz)
    energy = audio.waveform[: len(audio.waveform) // step * step].reshape(-1, step).var(axis=1, dtype=float)
    energy = energy[energy > 0]  # digital silence is not the room's noise
    if not energy.size or not (voiced := energy > np.sqrt(np.quantile(energy, (0.1, 0.9)).prod())).any():
        return 0.0
    return float(decibels(energy[voiced].mean() / energy[~voiced].mean()))

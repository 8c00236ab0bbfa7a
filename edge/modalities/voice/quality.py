"""Whether a recording is usable speech, and how good."""

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Audio, Floats
from biostation.edge.kernels.mfcc import cepstra
from biostation.edge.modalities.voice.analysis import FILTERS, FRAMES_A_SECOND, Analysis, analyse, decibels, quantile

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 8_000, 384_000
LONGEST_S = 60  # the rest of a recording is left unheard
LEAST_PEAK = 1e-3  # -60 dB of full scale: five bits of a 16-bit converter
MOST_PEAK = 2.0**31  # float files may hold a converter's raw counts
MOST_CLIPPED = 0.08  # of the samples
LEAST_SPEECH_S, GOOD_SPEECH_S = 0.6, 1.2
LEAST_VOICED_S, LEAST_VOICED_SHARE = 0.25, 0.15
LEAST_SNR_DB, GOOD_SNR_DB = 9, 20  # a crowd alone measures up to 8
LEAST_SPREAD_BANDS = 8  # within SPREAD_RANGE_DB of a frame's strongest; a tone fills fewer
SPREAD_RANGE_DB = 30
LEAST_VARIETY = 1.5  # how much the spectrum's shape moves from vowel to vowel; a buzzer's stands still
HEARD_BANDS = FILTERS.between(100, 7600)

CHECK_MICROPHONE = "Check that the microphone is on, then speak toward it."
SPEAK_LONGER = "Speak for three seconds or more."
BEAT_THE_NOISE = "Move closer to the microphone, or wait until it is quieter."
SAY_WORDS = "Say the words in your usual voice, close to the microphone."


def usable_speech(audio: Audio, speed: float = 1) -> Analysis:
    """The recording, as if played at this speed. Raises TryAgain unless it is usable speech."""
    sound = _usable_sound(audio)
    analysis = analyse(Audio(sound.waveform, round(sound.rate_hz * speed)))
    if not analysis.speech.any():
        raise TryAgain("only a steady noise or tone was heard", SAY_WORDS)
    if _clipped_share(sound.waveform) > MOST_CLIPPED:
        raise TryAgain("the recording is clipped", "Speak more softly, or move back from the microphone.")
    if snr_db(analysis) < LEAST_SNR_DB:
        raise TryAgain("the room is too noisy", BEAT_THE_NOISE)
    if analysis.speech.sum() < LEAST_SPEECH_S * FRAMES_A_SECOND:
        raise TryAgain("there is too little speech", SPEAK_LONGER)
    if not _sounds_like_speech(analysis):
        raise TryAgain("the sound is not speech", SAY_WORDS)
    return analysis


def quality_of(analysis: Analysis) -> tuple[float, str | None]:
    """From 0 to 1, with a hint that would raise it."""
    clarity = min(snr_db(analysis) / GOOD_SNR_DB, 1.0)
    length = min(int(analysis.speech.sum()) / FRAMES_A_SECOND / GOOD_SPEECH_S, 1.0)
    hint = BEAT_THE_NOISE if clarity < 1 else SPEAK_LONGER if length < 1 else None
    return clarity * length, hint


def snr_db(analysis: Analysis) -> float:
    """Speech against the pauses."""
    energy = analysis.energies[:, HEARD_BANDS].sum(axis=1)
    return float(decibels(energy[analysis.speech].mean()) - decibels(quantile(energy, 0.1)))


def _usable_sound(audio: Audio) -> Audio:
    """At full scale, and without digital silence, which would pass for the room's noise."""
    if not LOWEST_RATE_HZ <= audio.rate_hz <= HIGHEST_RATE_HZ:
        cause = f"the sample rate is not between {LOWEST_RATE_HZ} and {HIGHEST_RATE_HZ} Hz"
        raise TryAgain(cause, "Record at 16000 Hz or more.")
    waveform = audio.waveform[: LONGEST_S * audio.rate_hz]
    if not (np.abs(waveform) <= MOST_PEAK).all():
        raise TryAgain("the recording is damaged", "Record it again.")
    step = audio.rate_hz // FRAMES_A_SECOND
    blocks = waveform[: len(waveform) // step * step].reshape(-1, step)
    blocks = blocks[np.ptp(blocks, axis=1) > 0]
    if not len(blocks):
        raise TryAgain("the recording is silent", CHECK_MICROPHONE)
    if len(blocks) < LEAST_SPEECH_S * FRAMES_A_SECOND:
        raise TryAgain("there is too little speech", SPEAK_LONGER)
    peak = np.ptp(blocks) / 2
    if peak < LEAST_PEAK:
        raise TryAgain("the recording is too quiet", "Speak up, or move closer to the microphone.")
    return Audio(blocks.ravel() / peak, audio.rate_hz)


def _clipped_share(waveform: Floats) -> float:
    """Counted at the recording's own extremes, since it may have been turned down after it was clipped."""
    low, high = waveform.min(), waveform.max()
    margin = 0.005 * (high - low)
    return float(np.mean((waveform <= low + margin) | (waveform >= high - margin)))


def _sounds_like_speech(analysis: Analysis) -> bool:
    vowels = analysis.energies[analysis.speech & analysis.periodic]
    if len(vowels) < max(LEAST_VOICED_S * FRAMES_A_SECOND, LEAST_VOICED_SHARE * analysis.speech.sum()):
        return False
    relative = vowels / vowels.max(axis=1, keepdims=True)
    floor = 10 ** (-SPREAD_RANGE_DB / 10)
    shapes = cepstra(relative + floor, 8)[:, 1:]
    variety = np.median(np.linalg.norm(shapes - quantile(shapes, 0.5), axis=1))
    return bool(np.median((relative > floor).sum(axis=1)) >= LEAST_SPREAD_BANDS and variety >= LEAST_VARIETY)

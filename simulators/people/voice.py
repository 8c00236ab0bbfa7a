"""Synthetic speech: a glottal buzz and breath, filtered by a moving vocal tract. It says no real words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Audio, Floats

SEED = 0x701CE
RATE_HZ = 16_000
HOP = 256  # samples; frames are twice as long
SYLLABLES = 11
FREQUENCIES_HZ = np.fft.rfftfreq(2 * HOP, 1 / RATE_HZ)
GLOTTAL_TILT = 1 / (1 + FREQUENCIES_HZ / 400)
VOWEL_FORMANTS_HZ = np.array(
    [[280, 2250, 2950], [500, 1850, 2500], [720, 1150, 2450], [520, 880, 2400], [320, 900, 2250], [500, 1400, 2400]]
)
UPPER_FORMANTS_HZ = np.array([3400, 4400, 5500, 6600])
TIMBRE_DB = 2.5  # of each ripple that the person's own throat and nose add to every sound
ACCENT_DB = 0.4  # of each ripple that belongs to one of their vowels
WHIM_DB = 2.2  # of each ripple that changes from syllable to syllable
RIPPLES = np.cos(np.outer(np.arange(4, 40), np.pi * np.log1p(FREQUENCIES_HZ / 700) / np.log1p(RATE_HZ / 2 / 700)))
BREATHINESS = 0.03
PEAK, ROOM_NOISE = 0.3, 2e-4  # of full scale


@dataclass(frozen=True)
class _Speaker:
    pitch_hz: float
    formants_hz: Floats  # (vowels, formants)
    ripples_db: Floats  # (vowels, ripples)


def voice(person: int, attempt: int) -> Audio:
    speaker = _speaker(person)
    random = np.random.default_rng([SEED, person, attempt + 1])
    vowels = random.permutation(np.arange(SYLLABLES) % len(VOWEL_FORMANTS_HZ))
    lengths = random.integers(14, 22, SYLLABLES)  # frames
    syllable = np.repeat(np.arange(SYLLABLES), lengths)
    progress = np.concatenate([np.linspace(0, 1, length) for length in lengths])

    def gliding(targets: Floats) -> Floats:
        """From one value for each syllable to one for each frame."""
        middles = np.cumsum(lengths) - lengths / 2
        shares = [np.interp(np.arange(len(syllable)), middles, one_hot) for one_hot in np.eye(SYLLABLES)]
        return np.transpose(shares) @ targets

    formants_hz = speaker.formants_hz[vowels] * random.normal(1, 0.05, (SYLLABLES, speaker.formants_hz.shape[1]))
    ripples_db = speaker.ripples_db[vowels] + random.normal(0, WHIM_DB, (SYLLABLES, len(RIPPLES)))
    tract = _resonances(gliding(formants_hz)) * 10 ** (gliding(ripples_db) @ RIPPLES / 20)
    tract /= np.linalg.norm(tract * GLOTTAL_TILT, axis=1, keepdims=True)
    pitch_hz = speaker.pitch_hz * gliding(random.normal(1, 0.12, SYLLABLES) * np.linspace(1.08, 0.92, SYLLABLES))
    stress = random.uniform(0.5, 1, SYLLABLES)[syllable]
    loudness = stress * np.sqrt(np.maximum(np.sin(np.pi * (progress - 0.2) / 0.65), 0))
    # A syllable is a consonant or a gap for its first fifth, then a vowel.
    friction = (progress < 0.2) * random.choice([0, 0.05], SYLLABLES)[syllable]

    breath = _spectra(random.standard_normal((len(syllable) + 1) * HOP))
    buzz = _spectra(_glottal_pulses(pitch_hz)) * GLOTTAL_TILT
    hiss = breath * (FREQUENCIES_HZ / 5000) ** 2
    source = loudness[:, None] * (buzz + BREATHINESS * breath) + friction[:, None] * hiss
    frames = np.fft.irfft(source * tract)
    speech = np.pad((frames[1:, :HOP] + frames[:-1, HOP:]).ravel(), RATE_HZ // 5)
    waveform = speech * (PEAK / np.abs(speech).max()) + random.normal(0, ROOM_NOISE, len(speech))
    return Audio(waveform.astype(np.float32), RATE_HZ)


def _speaker(person: int) -> _Speaker:
    random = np.random.default_rng([SEED, person])
    height = person * 0.618 % 1  # of the voice; steps of the golden ratio keep any few people far apart
    formants_hz = np.hstack([VOWEL_FORMANTS_HZ, np.tile(UPPER_FORMANTS_HZ, (len(VOWEL_FORMANTS_HZ), 1))])
    # People who are numbered close together get orthogonal timbres, so that a demo has no chance sound-alikes.
    batch, place = divmod(person, len(RIPPLES))
    timbres, _ = np.linalg.qr(np.random.default_rng([SEED, batch]).standard_normal((len(RIPPLES), len(RIPPLES))))
    timbre = timbres[place] * np.sqrt(len(RIPPLES))
    return _Speaker(
        pitch_hz=85 * 2.6**height,
        formants_hz=formants_hz * (0.95 + 0.22 * height) * random.normal(1, 0.06, formants_hz.shape[1]),
        ripples_db=TIMBRE_DB * timbre + random.normal(0, ACCENT_DB, (len(formants_hz), len(RIPPLES))),
    )


def _resonances(formants_hz: Floats) -> Floats:
    """(frames, frequencies): the gain of resonators side by side, the higher ones broader and weaker."""
    centres_hz = formants_hz[:, :, None]
    peaks = 1 / np.sqrt(1 + ((FREQUENCIES_HZ - centres_hz) / (40 + centres_hz / 40)) ** 2)
    return np.asarray((peaks / (1 + centres_hz / 2000)).sum(axis=1))


def _glottal_pulses(pitch_hz: Floats) -> Floats:
    """Equally strong harmonics up to half the sample rate, at unit power."""
    pitch_hz = np.interp(np.arange((len(pitch_hz) + 1) * HOP) / HOP - 1, np.arange(len(pitch_hz)), pitch_hz)
    phase = (np.cumsum(pitch_hz) / RATE_HZ + 0.5) % 1 - 0.5
    harmonics = RATE_HZ // 2 // pitch_hz
    terms = 2 * harmonics + 1  # of Dirichlet's kernel, which sums the harmonics in closed form
    return np.asarray((terms * np.sinc(terms * phase) / np.sinc(phase) - 1) / np.sqrt(2 * harmonics))


def _spectra(waveform: Floats) -> NDArray[np.complex128]:
    frames = np.lib.stride_tricks.sliding_window_view(waveform, 2 * HOP)[::HOP]
    return np.fft.rfft(frames * np.hanning(2 * HOP))

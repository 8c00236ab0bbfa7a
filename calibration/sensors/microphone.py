"""A microphone against a quiet room, a tone of known pitch and level, and a raised voice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import welch

from biostation.calibration.sensors.procedure import Bench, Fit, Procedure, Source, Step, all_pass, only, points
from biostation.core.errors import InputError
from biostation.core.files.audio import read_audio
from biostation.core.samples import Audio, Floats
from biostation.drivers.chunk import joined
from biostation.drivers.corrections import Check, Series
from biostation.drivers.corrections.series import MicrophoneCorrection

TONE_HZ = 1000
TONE_SEARCH_HZ = (900, 1100)
FULL_SCALE_DB_SPL = 100  # after the correction, which leaves speech at a desk about 30 dB of room
BLOCK_S = 0.25
STEADY_DB = 1.0
SILENCE_DB = -120
CLIPPED_LEVEL = 0.99
SMALLEST_CLOCK_ERROR = 0.001  # a smaller one changes no score, and is not worth resampling for
LABELS = ("quiet", "tone", "speech")

MIXER = "Set the input level with `alsamixer`, switch automatic gain off, store it with `alsactl store`, and repeat."
PLAY = "Play the file from `biostation calibrate target microphone`, with noise suppression and automatic gain off."


class KeepQuiet(Step):
    pass


class SpeakUp(Step):
    pass


@dataclass(frozen=True)
class PlayTone(Step):
    level_db: float


@dataclass(frozen=True)
class MicrophoneProcedure(Procedure):
    kind = "microphone"
    level_db: float = 74.0  # of the tone at the microphone, by a sound level meter

    def __post_init__(self) -> None:
        if not 50 <= self.level_db <= 94:
            raise InputError(f"A tone of {self.level_db:g} dB is of no use", "Play it at 50 to 94 dB.")

    def live(self, bench: Bench) -> Fit:
        play = (
            "Play the tone from `biostation calibrate target microphone FILE`, "
            f"so that a sound level meter beside the microphone reads {self.level_db:g} dB."
        )
        steps = (
            KeepQuiet("Keep the room as quiet as it is during a client's visit.", 4),
            PlayTone(play, 4, self.level_db),
            SpeakUp("Stop the tone. From the client's place, count to ten in a raised voice.", 6),
        )
        return self.fit(*(_whole(bench.watch(step)) for step in steps))

    def from_files(self, sources: Sequence[Source]) -> Fit:
        def sound(label: str) -> Audio:
            named = (source for source in sources if source.label == label)
            sounds = (each for source in named for each in source.samples(Audio, read_audio, (".wav", ".flac")))
            return only(sounds, f"{label}=FILE, and one each of {', '.join(sorted(set(LABELS) - {label}))}")

        return self.fit(*map(sound, LABELS))

    def fit(self, quiet: Audio, tone: Audio, speech: Audio) -> Fit:
        steady = _steady_part(tone)
        shortest_s = min(len(sound.waveform) / sound.rate_hz for sound in (quiet, speech))
        checks = [
            Check(name="steady tone", value=len(steady) / tone.rate_hz, unit="s", least=2, remedy=PLAY),
            Check(name="quiet and speech", value=shortest_s, unit="s", least=2, remedy="Record each for longer."),
        ]
        if not all_pass(checks):
            return Fit("tone", checks)
        pitch_hz, purity_db = _pitch(steady, tone.rate_hz)
        checks.append(Check(name="purity of the tone", value=purity_db, unit="dB", least=15, remedy=PLAY))
        if not all_pass(checks):
            return Fit("tone", checks)

        gain_db, rate = self.level_db - FULL_SCALE_DB_SPL - float(_decibels(steady.var())), TONE_HZ / pitch_hz
        noise_db, speech_db = float(np.median(_levels_db(quiet))) + gain_db, _levels_db(speech).max() + gain_db
        clipped = np.mean(np.abs(speech.waveform) * max(1, 10 ** (gain_db / 20)) >= CLIPPED_LEVEL)
        hush, closer = "Quieten fans and hum, or move the microphone away from them.", "Move the microphone closer."
        lower, slow = "Move the microphone farther away, or lower its input level.", "Replace the sound card."
        checks += [
            Check(name="gain", value=gain_db, unit="dB", least=-15, most=15, most_drift=3, remedy=MIXER),
            Check(name="noise floor", value=noise_db, unit="dBFS", most=-48, most_drift=6, remedy=hush),
            Check(name="speech over noise", value=speech_db - noise_db, unit="dB", least=20, remedy=closer),
            Check(name="clipped speech", value=100 * float(clipped), unit="%", most=0.05, remedy=lower),
            Check(name="true rate", value=rate * tone.rate_hz, unit="Hz"),
            Check(
                name="clock error",
                value=round((rate - 1) * 1e6),
                unit="ppm",
                least=-2e4,
                most=2e4,
                most_drift=500,
                remedy=slow,
            ),
        ]
        correction = MicrophoneCorrection(
            gain_db=gain_db, clock_rate=rate if abs(rate - 1) > SMALLEST_CLOCK_ERROR else 1
        )
        spectra = {"quiet": _spectrum(quiet, gain_db), "tone": _spectrum(Audio(steady, tone.rate_hz), gain_db)}
        plot = Series(title="Spectrum", x_label="frequency (Hz)", y_label="level (dBFS)", points=spectra, joined=True)
        return Fit("tone", checks, correction, [plot])


def _whole(pieces: Iterable[Audio]) -> Audio:
    sound = joined(list(pieces) or [Audio(np.empty(0, np.float32), TONE_HZ)])
    assert isinstance(sound, Audio)
    return sound


def _decibels(power: Floats | np.floating) -> Floats:
    return np.asarray(10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10))))


def _blocks(sound: Audio) -> np.typing.NDArray[np.float32]:
    length = max(round(BLOCK_S * sound.rate_hz), 1)
    return sound.waveform[: len(sound.waveform) // length * length].reshape(-1, length)


def _levels_db(sound: Audio) -> Floats:
    return _decibels(_blocks(sound).var(axis=1))


def _steady_part(tone: Audio) -> np.typing.NDArray[np.float32]:
    """The longest run of blocks at the tone's level, without the first and last, which it may fill only in part."""
    levels_db = _levels_db(tone)
    if not len(levels_db):
        return tone.waveform[:0]
    steady = np.flatnonzero(np.abs(levels_db - np.percentile(levels_db, 85, method="nearest")) < STEADY_DB)
    longest = max(np.split(steady, np.flatnonzero(np.diff(steady) > 1) + 1), key=len)
    return np.ravel(_blocks(tone)[longest[1:-1]])


def _pitch(waveform: Floats, rate_hz: int) -> tuple[float, float]:
    """The tone's frequency, as the centre of its peak, and the decibels by which it outweighs everything else."""
    power = np.abs(np.fft.rfft((waveform - waveform.mean()) * np.blackman(len(waveform)))) ** 2
    frequency_hz = np.fft.rfftfreq(len(waveform), 1 / rate_hz)
    searched = np.where((frequency_hz > TONE_SEARCH_HZ[0]) & (frequency_hz < TONE_SEARCH_HZ[1]), power, 0)
    if not searched.any():
        return TONE_HZ, SILENCE_DB
    peak = np.abs(frequency_hz - frequency_hz[searched.argmax()]) < 3
    purity_db = _decibels(power[peak].sum()) - _decibels(power[~peak].sum())
    return float(np.average(frequency_hz[peak], weights=power[peak])), float(purity_db)


def _spectrum(sound: Audio, gain_db: float) -> list[tuple[float, float]]:
    frequency_hz, power = welch(sound.waveform, sound.rate_hz, nperseg=512, scaling="spectrum")
    return points(frequency_hz, _decibels(power) + gain_db)

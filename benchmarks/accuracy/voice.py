"""Voice: enrol on each person's first three recordings and probe with the rest, as they are and in a cafe's noise."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from benchmarks.result import Result
from biostation.calibration.trials import Probe, Trial, run_trials
from biostation.core.arrays import pack_arrays
from biostation.core.progress import no_progress
from biostation.core.samples import Audio
from biostation.edge.kernels.mfcc import LEAST_ENERGY
from biostation.edge.modalities.voice import TRAIT
from biostation.edge.modalities.voice.analysis import analyse
from biostation.edge.modalities.voice.gmm_matcher import BACKGROUND, GmmMatcher
from biostation.edge.modalities.voice.training import fit_background

People = Mapping[str, list[Audio]]

REHEARSED_NOISES = ("street", "rain", "babble")  # never the cafe, which is the test
NOISE_FRAMES = 500
SNR_DB = 10


def results(data: Path) -> Iterator[Result]:
    read, digits = people_of(data / "voice-read"), people_of(data / "voice-digits")
    odd, even = _half(read, 1), _half(read, 0)
    # The shipped model has heard voice-read, so each half of it meets a model trained on the other half.
    folds = {
        "voice-read": [(GmmMatcher.train(even), odd), (GmmMatcher.train(odd), even)],
        "voice-digits": [(GmmMatcher.shipped(), digits)],
    }
    tuned_on = frozenset([*odd, *_half(digits, 1)])
    cafe = TRAIT.read_file(data / "noise" / "cafe.flac")
    for name, parts in folds.items():
        clean = [trial for matcher, people in parts for trial in _trials(matcher, people, None)]
        yield Result(f"voice, {name}", clean, tuned_on, first_step=0.025, goal=0.007, calibrates=GmmMatcher.name)
        noisy = [trial for matcher, people in parts for trial in _trials(matcher, people, cafe)]
        yield Result(f"voice, {name}, cafe noise at {SNR_DB} dB", noisy, tuned_on, first_step=0.1, goal=0.04)


def rebuild_background(data: Path) -> None:
    noises = [analyse(TRAIT.read_file(data / "noise" / f"{name}.flac")).energies for name in REHEARSED_NOISES]
    log_noises = np.log([energies[:NOISE_FRAMES] + LEAST_ENERGY for energies in noises]).astype(np.float16)
    BACKGROUND.write_bytes(pack_arrays(fit_background(people_of(data / "voice-read"), log_noises, no_progress)))


def people_of(folder: Path) -> People:
    return {
        f"{folder.name}/{person.name}": [TRAIT.read_file(path) for path in sorted(person.glob("*.flac"))]
        for person in sorted(folder.glob("s*"))
    }


def with_noise(audio: Audio, noise: Audio, snr_db: float, random: np.random.Generator) -> Audio:
    """A random stretch of the noise is added. Both powers are taken over the whole recording, pauses included."""
    stretch = np.resize(np.roll(noise.waveform, random.integers(len(noise.waveform))), len(audio.waveform))
    return Audio(
        audio.waveform + stretch * (audio.waveform.std() / stretch.std() * 10 ** (-snr_db / 20)), audio.rate_hz
    )


def _half(people: People, parity: int) -> People:
    return {name: recordings for name, recordings in people.items() if int(name[-3:]) % 2 == parity}


def _trials(matcher: GmmMatcher, people: People, noise: Audio | None) -> list[Trial]:
    random = np.random.default_rng(0)
    probes = (
        Probe(name, with_noise(audio, noise, SNR_DB, random) if noise else audio)
        for name, recordings in people.items()
        for audio in recordings[TRAIT.enrolment_samples :]
    )
    enrolments = {name: recordings[: TRAIT.enrolment_samples] for name, recordings in people.items()}
    return run_trials(matcher, enrolments, probes)

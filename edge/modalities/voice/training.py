"""Fits a background model to a cohort of speakers."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils.extmath import randomized_svd

from biostation.core.errors import InputError, TryAgain
from biostation.core.progress import Progress
from biostation.core.samples import Arrays, Audio, Floats
from biostation.edge.modalities.voice.analysis import Analysis
from biostation.edge.modalities.voice.features import BANDWIDTHS, Bandwidth, Voice, rehearsals, speech_vectors
from biostation.edge.modalities.voice.profile import ProfileSpace, fit_profile_space
from biostation.edge.modalities.voice.quality import usable_speech
from biostation.edge.modalities.voice.scoring import FRAME_STEPS, OFFSET_STEPS, VoiceSpace, as_bytes, mean_ratios

FEWEST_PEOPLE = 4
MOST_VOICES, MOST_RECORDINGS, LONGEST_S = 150, 7, 8  # bound the memory and time that any cohort takes
SPEEDS = (1, 0.9, 1.1)  # played slower or faster, a speaker becomes another with a longer or shorter throat
COHORT_RECORDINGS = 3  # as in an enrolment
COMPONENTS = 128
MIXTURE_FRAMES, REFERENCE_FRAMES = 30_000, 2_000
EM_ROUNDS = 12
VARIANCE_FLOOR = 0.03  # of the variance of all frames
NUISANCE_DIRECTIONS = 64


def fit_background(people: Mapping[str, Sequence[Audio]], noises: Floats, progress: Progress) -> Arrays:
    voices = list(islice(_voices(people, progress), MOST_VOICES))
    if len(voices) < FEWEST_PEOPLE * len(SPEEDS):
        cause = f"fewer than {FEWEST_PEOPLE} people have two usable voice recordings"
        raise InputError(cause, "Record more people, each several times for three seconds or more.")
    background = {"noises": noises}
    for done, bandwidth in enumerate(BANDWIDTHS):
        progress("fitting the voice model", done, len(BANDWIDTHS))
        background |= bandwidth.labelled(_fit(voices, bandwidth, noises))
    progress("fitting the voice model", len(BANDWIDTHS), len(BANDWIDTHS))
    return background


def _voices(people: Mapping[str, Sequence[Audio]], progress: Progress) -> Iterator[list[Analysis]]:
    """Everyone at their own speed first. The order is shuffled, as a large cohort is not heard to its end."""
    names = np.random.default_rng(0).permutation(sorted(people)).tolist()
    expected = min(len(names) * len(SPEEDS), MOST_VOICES)
    for tried, (speed, name) in enumerate(product(SPEEDS, names), 1):
        recordings = list(islice(_usable(people[name], speed), MOST_RECORDINGS))
        progress("listening to the voices", min(tried, expected), expected)
        if len(recordings) > 1:
            yield recordings


def _usable(recordings: Sequence[Audio], speed: float) -> Iterator[Analysis]:
    for audio in recordings:
        with suppress(TryAgain):
            yield usable_speech(Audio(audio.waveform[: LONGEST_S * audio.rate_hz], audio.rate_hz), speed)


def _fit(recorded: Sequence[Sequence[Analysis]], bandwidth: Bandwidth, noises: Floats) -> Arrays:
    random = np.random.default_rng(0)

    def versions_of(recording: Analysis) -> list[Floats]:
        """In half precision, as they are most of the memory that training takes."""
        return [speech_vectors(one, bandwidth).astype(np.float16) for one in rehearsals(recording, noises, random)]

    voices = [list(map(versions_of, recordings)) for recordings in recorded]
    share = MIXTURE_FRAMES // len(voices)
    frames = np.vstack([random.permutation(np.vstack([np.vstack(one) for one in voice]))[:share] for voice in voices])
    arrays = {**_fit_whitened_mixture(frames.astype(np.float32)), **fit_profile_space(voices, bandwidth)}
    space, profiles = VoiceSpace(arrays), ProfileSpace(arrays)
    cohort = np.array([space.offsets(voice[:COHORT_RECORDINGS]) for voice in voices])
    reference = random.permutation(frames)[:REFERENCE_FRAMES] @ space.whitening
    return {
        **arrays,
        **_fit_nuisance(space, voices),
        "cohort": as_bytes(cohort, OFFSET_STEPS),
        "reference": as_bytes(reference, FRAME_STEPS),
        "cohort_bias": mean_ratios(space.mixture, reference, cohort),
        "cohort_profiles": np.array([profiles.direction(voice[:COHORT_RECORDINGS]) for voice in voices]),
    }


def _fit_whitened_mixture(frames: Floats) -> Arrays:
    """A first mixture shows how features vary together inside a component; the second is fitted with that undone."""
    spread = frames.std(axis=0)
    first = _fit_mixture(frames / spread)
    residuals = frames / spread - first.means_[first.predict(frames / spread)]
    variances, axes = np.linalg.eigh(np.cov(residuals.T))
    whitening = (axes / np.sqrt(variances + VARIANCE_FLOOR) @ axes.T / spread[:, None]).astype(np.float32)
    mixture = _fit_mixture(frames @ whitening)
    arrays = {"weights": mixture.weights_, "means": mixture.means_, "variances": mixture.covariances_}
    return {"whitening": whitening} | {name: array.astype(np.float32) for name, array in arrays.items()}


def _fit_mixture(frames: Floats) -> GaussianMixture:
    mixture = GaussianMixture(
        COMPONENTS,
        covariance_type="diag",
        reg_covar=VARIANCE_FLOOR,
        max_iter=EM_ROUNDS,
        init_params="random_from_data",
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # further rounds gain nothing
        return mixture.fit(frames)


def _fit_nuisance(space: VoiceSpace, voices: Sequence[Voice]) -> Arrays:
    """The directions in which one voice's recordings differ most, each scaled by how much of it is to be removed."""
    groups = [
        space.supervectors(np.array([space.offsets([[version]]) for versions in voice for version in versions]))
        for voice in voices
    ]
    within = np.vstack([group - group.mean(axis=0) for group in groups])
    _, spreads, directions = randomized_svd(within, NUISANCE_DIRECTIONS, n_iter=2, random_state=0)
    removed = 1 - spreads[-1] / np.maximum(spreads, np.finfo(np.float32).tiny)
    return {
        "average": np.mean([group.mean(axis=0) for group in groups], axis=0),
        "nuisance": (directions * np.sqrt(removed)[:, None]).astype(np.float16),
    }

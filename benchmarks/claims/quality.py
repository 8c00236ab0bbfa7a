"""Fusion that knows the samples' quality beats the same fusion without it, when some samples are degraded."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy import signature, voice
from benchmarks.claim import Claim, chimeras, lowest_eer
from biostation.calibration.evaluation.folds import Halves
from biostation.calibration.training import Person, cohort_trials
from biostation.edge.modalities.voice import TRAIT

SNR_DB = 3
PLAIN_TWINS = {"quality-svm": "svm", "quality-conciliation": "conciliation", "ssjp-logistic-x-q-xq": "logistic"}


def claims(data: Path) -> Iterator[Claim]:
    """The quality is the voice matcher's own. The signatures are as they were given."""
    cafe, random = TRAIT.read_file(data / "noise" / "cafe.flac"), np.random.default_rng(0)
    first, people = TRAIT.enrolment_samples, []
    for name, recordings in voice.people_of(data / "voice-digits").items():
        recordings[first::2] = [voice.with_noise(audio, cafe, SNR_DB, random) for audio in recordings[first::2]]
        people.append(Person(name, recordings))
    voices = cohort_trials(TRAIT.matchers[0].shipped(), people, first)
    halves = Halves(chimeras(voice=voices, signature=next(signature.results(data)).trials))
    chimeric = f"chimeric: voice-digits, every second probe in cafe noise at {SNR_DB} dB, and SVC2004 with forgeries"
    for twins in PLAIN_TWINS.items():
        scores = {name: halves.scores(name) for name in twins}
        yield lowest_eer("Quality-aware beats plain on degraded samples", chimeric, halves.tested, scores)

"""Fusion that follows the probe's quality beats plain concatenation, when faces are covered and voices are noisy."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.accuracy import face, voice
from benchmarks.claim import Claim, lowest_eer
from biostation.calibration.evaluation.figures import search_rates
from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.calibration.vectors import audio_visual
from biostation.calibration.vectors.face import covered_views
from biostation.calibration.vectors.voice import VoiceVector, mfcc_vector
from biostation.core.errors import TryAgain
from biostation.core.samples import Arrays, Audio
from biostation.edge.fusion.features import Vectors, make_feature_method
from biostation.edge.modalities.face.alignment import Pixels, align
from biostation.edge.modalities.face.occlusion import Occlusion, draw_occlusion, find_occlusion, train_classifier
from biostation.edge.modalities.voice import TRAIT

VIEWS = ("gabor", "eigenface")
ENROLLED = 3
NOISES, SNR_RANGE_DB, NOISY_SHARE = ("street", "rain"), (3, 15), 0.75
DATA = (
    "chimeric: face-orl, each probe bare and with three synthetic occlusions drawn after alignment, and voice-digits, "
    "{:.0%} of probes in street or rain noise at {} to {} dB".format(NOISY_SHARE, *SNR_RANGE_DB)
)

Chimera = tuple[list[Pixels], list[Audio]]


def claims(data: Path) -> Iterator[Claim]:
    """The odd-numbered chimeras train the occlusion classifier and the scaling, and guided every setting."""
    people = chimeras_of(data)
    tuning, tested = people[::2], people[1::2]
    classifier = train_classifier([grey for faces, _ in tuning for grey in faces])
    fitting, fitted_people = clean_visits(tuning, None, classifier)
    enrolment, clients = clean_visits(tested, ENROLLED, classifier)
    probes, persons = degraded_visits(tested, classifier, data)
    for view in VIEWS:
        listings = []
        for name in (f"feature-{view}-{adaptation}" for adaptation in ("plain", "size", "weight")):
            method = make_feature_method(name).fit(fitting[view], fitted_people).enrol(enrolment[view], clients)
            claimed, person = (each.ravel() for each in np.meshgrid(method.clients_, np.array(persons, str)))
            scores = method.score(probes[view]).ravel()
            listings.append(Listing(name, scores, claimed == person, np.ones(len(scores)), claimed, person))
        yield from _claims_of(ScoreSet.join(listings))


def chimeras_of(data: Path) -> list[Chimera]:
    """The faces are aligned by the model-labelled landmarks."""
    faces, voices = face.read_people(data / "face-orl"), voice.people_of(data / "voice-digits")
    aligned = ([align(*each).pixels for each in face.with_landmarks({name: faces[name]})] for name in faces)
    return list(zip(aligned, voices.values(), strict=False))


def clean_visits(
    people: list[Chimera], each: int | None, classifier: Arrays
) -> tuple[Mapping[str, Vectors], list[int]]:
    return _described([(n, *visit) for n, person in enumerate(people) for visit in _visits(person)[:each]], classifier)


def degraded_visits(people: list[Chimera], classifier: Arrays, data: Path) -> tuple[Mapping[str, Vectors], list[int]]:
    noises, random = [TRAIT.read_file(data / "noise" / f"{name}.flac") for name in NOISES], np.random.default_rng(0)
    visits = []
    for number, person in enumerate(people):
        for (grey, audio), kind in product(_visits(person)[ENROLLED:], Occlusion):
            noisy = voice.with_noise(audio, noises[random.integers(len(noises))], random.uniform(*SNR_RANGE_DB), random)
            visits.append(
                (number, draw_occlusion(grey, kind, random), noisy if random.random() < NOISY_SHARE else audio)
            )
    return _described(visits, classifier)


def _claims_of(trials: ScoreSet) -> Iterator[Claim]:
    plain, *dynamic = zip(trials.names, trials.attempts.scores.T, strict=True)
    for rival in dynamic:
        scores = dict([rival, plain])
        claim = lowest_eer("Dynamic beats plain concatenation under occlusion and noise", DATA, trials, scores)
        found = (f"{rates.cmc[0]:.1%}" for each in scores.values() if (rates := search_rates(trials, each)))
        yield Claim(claim.statement, claim.data, f"{claim.measured}. Rank 1: {'; '.join(found)}", claim.reproduced)


def _visits(person: Chimera) -> list[tuple[Pixels, Audio]]:
    return list(zip(*person, strict=False))


def _described(visits: list[tuple[int, Pixels, Audio]], classifier: Arrays) -> tuple[Mapping[str, Vectors], list[int]]:
    faces = [covered_views(grey, find_occlusion(grey, classifier)) for _, grey, _ in visits]
    voices = [_voice_vector(audio) for *_, audio in visits]
    return {view: audio_visual([each[view] for each in faces], voices) for view in VIEWS}, [v[0] for v in visits]


def _voice_vector(audio: Audio) -> VoiceVector | None:
    with suppress(TryAgain):
        return mfcc_vector(audio)
    return None

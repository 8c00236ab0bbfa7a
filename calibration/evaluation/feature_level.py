"""The feature-level methods' scores of the very attempts that the other methods are tested on."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from biostation.calibration.evaluation.folds import Fold, Halves
from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.calibration.training import Person
from biostation.calibration.vectors import audio_visual
from biostation.calibration.vectors.face import face_vectors, view_for
from biostation.calibration.vectors.voice import mfcc_vector
from biostation.core.errors import InputError, TryAgain
from biostation.core.progress import Progress, reported
from biostation.core.samples import Floats, Sample
from biostation.edge.fusion.attempts import Labels
from biostation.edge.fusion.calibrating import likelihood_line
from biostation.edge.fusion.features import HYBRID_SUM, Hybrid, Vectors, make_feature_method
from biostation.edge.modalities.face.embedding import EmbeddingMatcher
from biostation.edge.modalities.matcher import Matcher

FEATURE_TRAITS = frozenset({"face", "voice"})
MOST_PEOPLE, MOST_VISITS = 200, 2000  # a machine for each client is trained again for each covered face
SCORE_LEVEL_PARTNER = "sum-min-max"

Described = TypeVar("Described")


@dataclass(frozen=True)
class Cohort:
    """The folder behind the listing of this name."""

    name: str
    people: Sequence[Person]
    model: Matcher[Any]
    enrolment_samples: int


@dataclass(frozen=True, eq=False)
class Visits:
    """A person's nth face goes with their nth voice. People have the numbers that they have in the scores."""

    views: Mapping[str, Vectors]  # by the way in which the face is described
    people: Labels
    probes: Labels  # as the scores number them; -1 for an enrolment


def feature_scores(
    names: Sequence[str],
    cohorts: Mapping[str, Cohort],
    listings: Sequence[Listing],
    joined: ScoreSet,
    halves: Halves,
    progress: Progress,
) -> dict[str, Floats]:
    """Log-likelihood ratios that follow the rows of `halves.tested`. `cohorts` are by trait."""
    visits, scores = _visits(cohorts["face"], cohorts["voice"], listings, joined, progress), {}
    for name in reported(names, len(names), "fusing features", progress):
        raw = [_fold_scores(name, visits, fold) for fold in halves.folds]
        # The people of a fit score far too well in it, so each half takes its scale from the other half's test.
        lines = [_line(fused, fold.tested) for fused, fold in zip(raw, halves.folds, strict=True)]
        scores[name] = np.concatenate([np.polyval(line, fused) for fused, line in zip(raw, lines[::-1], strict=True)])
    return scores


def _line(fused: Floats, tested: ScoreSet) -> tuple[float, float]:
    sides = [fused[side & ~np.isnan(fused)] for side in (tested.genuine, ~tested.genuine)]
    if not all(map(len, sides)):
        raise InputError("Half of the people have too few usable faces and voices", "Add people or samples.")
    return likelihood_line(*sides)


def _fold_scores(name: str, visits: Visits, fold: Fold) -> Floats:
    vectors, tested = visits.views[view_for(name)], fold.tested
    assert tested.attempts.probes is not None
    fitted = np.isin(visits.people, fold.fitting.trials.clients)
    enrolled = np.isin(visits.people, tested.clients) & (visits.probes < 0)
    method = make_feature_method(name).fit(vectors[fitted], visits.people[fitted])
    method.enrol(vectors[enrolled], visits.people[enrolled])

    probes = np.isin(visits.probes, tested.attempts.probes)
    column_of = {int(client): column for column, client in enumerate(method.clients_)}
    cells = np.searchsorted(visits.probes[probes], tested.attempts.probes), [column_of[c] for c in tested.clients]
    if isinstance(method, Hybrid) and name == HYBRID_SUM:
        match_scores = np.full((probes.sum(), len(column_of)), np.nan)
        match_scores[cells] = fold.fitting.method(SCORE_LEVEL_PARTNER).score(tested.attempts)
        return np.asarray(method.score_with(vectors[probes], match_scores)[cells])
    return np.asarray(method.score(vectors[probes])[cells])


def _visits(face: Cohort, voice: Cohort, listings: Sequence[Listing], joined: ScoreSet, progress: Progress) -> Visits:
    model, probes = face.model, joined.attempts.probes
    assert isinstance(model, EmbeddingMatcher) and probes is not None
    people, enrolments = np.unique(joined.clients), max(face.enrolment_samples, voice.enrolment_samples)
    if len(people) > MOST_PEOPLE or len(people) * enrolments + len(np.unique(probes)) > MOST_VISITS:
        cause = f"They take at most {MOST_PEOPLE} people and {MOST_VISITS} visits"
        raise InputError(cause, "Evaluate a part of the folders.")
    rows = [
        (person, turn, probe)
        for person in people
        for turn, probe in enumerate([*[-1] * enrolments, *np.unique(probes[joined.persons == person])], -enrolments)
    ]

    def described(cohort: Cohort, describe: Callable[[Any], Described], stage: str) -> list[Described | None]:
        samples = _samples_by_turn(cohort, listings)
        return [_unless_unusable(describe, samples.get(row[:2])) for row in reported(rows, len(rows), stage, progress)]

    faces = described(face, lambda image: face_vectors(image, model), "describing faces")
    voices = described(voice, mfcc_vector, "describing voices")
    views = {view: audio_visual([f[view] if f else None for f in faces], voices) for view in next(filter(None, faces))}
    persons, _, numbers = np.transpose(rows)
    return Visits(views, persons, numbers)


def _samples_by_turn(cohort: Cohort, listings: Sequence[Listing]) -> dict[tuple[int, int], Sample]:
    """By person and turn. Probes count from 0, and the enrolment's turns lie below that."""
    everyone = np.unique(np.concatenate([np.unique([each.clients, each.persons]) for each in listings]))
    (own,) = (np.unique(np.asarray(each.clients)) for each in listings if each.name == cohort.name)
    in_order = sorted(cohort.people, key=lambda person: person.name)  # which pairing into chimeras keeps
    return {
        (int(number), turn): sample
        for number, person in zip(np.searchsorted(everyone, own), in_order, strict=True)
        for turn, sample in enumerate(person.genuine, -cohort.enrolment_samples)
    }


def _unless_unusable(describe: Callable[[Any], Described], sample: Sample | None) -> Described | None:
    with suppress(TryAgain):
        return None if sample is None else describe(sample)
    return None

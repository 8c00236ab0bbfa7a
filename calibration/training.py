"""A background model and its calibration, from one cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from biostation.calibration.trials import Probe, Trial, run_trials
from biostation.core.errors import InputError
from biostation.core.progress import Progress, no_progress
from biostation.core.samples import Sample
from biostation.edge.modalities.matcher import Matcher

FOLDS = 3
FEWEST_TO_TRAIN = 15  # each fold then trains on ten
MOST_ENROLLED_TOGETHER = 300  # beyond it, people meet only their own group, so that the work grows in step with them


@dataclass(frozen=True)
class Person:
    name: str
    genuine: Sequence[Sample]
    forged: Sequence[Sample] = ()


def cohort_trials(
    matcher: Matcher[Any], people: Sequence[Person], enrolment_samples: int, progress: Progress = no_progress
) -> list[Trial]:
    """Each person enrols with their first samples and probes with the rest."""
    groups = -(-len(people) // MOST_ENROLLED_TOGETHER)
    trials = []
    for group in (people[start::groups] for start in range(groups)):
        enrolments = {person.name: person.genuine[:enrolment_samples] for person in group}
        probes = [Probe(person.name, sample) for person in group for sample in person.genuine[enrolment_samples:]]
        probes += [Probe(person.name, sample, forged=True) for person in group for sample in person.forged]
        trials += run_trials(matcher, enrolments, probes, progress)
    return trials


def train_with_trials(
    kind: type[Matcher[Any]], people: Sequence[Person], enrolment_samples: int, progress: Progress = no_progress
) -> tuple[Matcher[Any], list[Trial]]:
    """A model of everyone, and trials in which nobody meets a model that was trained on them."""
    if len(people) < FEWEST_TO_TRAIN:
        cause = f"Training {kind.name} takes at least {FEWEST_TO_TRAIN} people, not {len(people)}"
        raise InputError(cause, "Add people, or keep the present model with --thresholds-only.")
    trials, forgeries = [], {person.name: person.forged for person in people}
    for fold in range(FOLDS):

        def in_fold(stage: str, done: int, total: int, fold: int = fold) -> None:
            progress(f"fold {fold + 1} of {FOLDS}: {stage}", done, total)

        others = {person.name: person.genuine for index, person in enumerate(people) if index % FOLDS != fold}
        model = kind.train_against(others, {name: forgeries[name] for name in others}, in_fold)
        trials += cohort_trials(model, people[fold::FOLDS], enrolment_samples, in_fold)
    return kind.train_against({person.name: person.genuine for person in people}, forgeries, progress), trials

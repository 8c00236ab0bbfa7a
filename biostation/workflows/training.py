"""`train`: a home learns its background model and thresholds from a folder of people."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biostation.calibration.cohort import PersonFiles, list_cohort
from biostation.calibration.thresholds import fit_calibration
from biostation.calibration.training import Person, cohort_trials, train_with_trials
from biostation.core.errors import InputError
from biostation.core.progress import Notice, Progress, no_notice, no_progress, reported
from biostation.core.samples import Sample
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.modalities.trait import Trait
from biostation.edge.verifier.decision import FILE_DEVICE
from biostation.edge.verifier.home import Home, home_folder
from biostation.edge.verifier.models import ModelStore, matcher_kind
from biostation.edge.verifier.replay import replay_digests


@dataclass(frozen=True)
class Training:
    trait: str
    model_id: str
    new_background: bool
    device_model: str
    people: int
    genuine_trials: int
    impostor_trials: int
    equal_error_rate: float
    lowest_fmr: float


def train(
    trait: str,
    folder: str | os.PathLike[str],
    *,
    home: str | os.PathLike[str] | None = None,
    matcher: str | None = None,
    device_model: str = FILE_DEVICE,
    thresholds_only: bool = False,
    progress: Progress = no_progress,
    notice: Notice = no_notice,
) -> Training:
    """Fit and install a trait's model and calibration. Clients who are enrolled already keep the model they have."""
    spec, cohort, models = TRAITS[trait], Path(folder), ModelStore(home_folder(home))
    people, model, enrolment_samples = read_cohort(cohort, spec, models, matcher, progress, notice, not thresholds_only)
    if trait == "signature" and not any(person.forged for person in people):
        cause = f"{cohort}: there are no skilled forgeries, and a signature threshold must hold against them"
        raise InputError(cause, "Add them to each writer's folder as f01.csv, f02.csv and so on.")

    new_background = model.trainable and not thresholds_only
    if new_background:
        model, trials = train_with_trials(type(model), people, enrolment_samples, progress)
    else:
        trials = cohort_trials(model, people, enrolment_samples, progress)
    if trait == "signature":
        trials = [trial for trial in trials if trial.client == trial.person]  # other writers are far too easy
    fitted = fit_calibration(trials, model_id=model.model_id, device_model=device_model, data=cohort.resolve().name)

    with Home.open(home_folder(home), notice=notice).vault as vault:
        vault.record_event("train", details={"model_id": model.model_id, "device_model": device_model})
        models.adopt(model, fitted)
    return Training(
        trait,
        model.model_id,
        new_background,
        device_model,
        fitted.people,
        fitted.genuine_trials,
        fitted.impostor_trials,
        fitted.equal_error_rate,
        fitted.lowest_fmr,
    )


def read_cohort(
    folder: Path,
    trait: Trait,
    models: ModelStore,
    matcher: str | None,
    progress: Progress,
    notice: Notice,
    to_train: bool = False,
) -> tuple[list[Person], Matcher[Any], int]:
    """The people, the model that takes their samples, and how many samples each enrols with."""
    kind = matcher_kind(matcher, trait) if matcher else None
    untrained = kind({}) if kind and kind.starts_untrained and to_train else None
    if kind and not (untrained or models.current(kind)):
        raise kind.not_installed()
    people = _read_people(list_cohort(folder, trait), trait, progress, notice)
    if not people:
        raise InputError(f"{folder}: nobody has two usable {trait.name} files", "Give each person several samples.")
    first = people[0].genuine[0]
    if kind and not isinstance(first, kind.sample_types):
        raise InputError(f"{folder}: {matcher} takes no {type(first).__name__}", "See `biostation models list`.")
    model = untrained or models.default(trait, first, matcher)
    if any(not isinstance(s, model.sample_types) for person in people for s in (*person.genuine, *person.forged)):
        raise InputError(f"{folder}: the files come from different kinds of sensor", "Use one kind at a time.")
    typical = sorted(len(person.genuine) for person in people)[len(people) // 2]
    return people, model, min(trait.enrolment_samples, typical - 1)


def _read_people(listed: Sequence[PersonFiles], trait: Trait, progress: Progress, notice: Notice) -> list[Person]:
    """A copy of a sample would pass for a perfect genuine trial, so only the first of each is kept."""
    seen: dict[bytes, Path] = {}

    def readable(paths: Sequence[Path]) -> list[Sample]:
        samples = []
        for path in paths:
            try:
                sample = trait.read_file(path)
            except InputError as error:
                notice(f"Left out {error}")
                continue
            if copied := {seen.setdefault(digest, path) for digest in replay_digests(sample)} - {path}:
                notice(f"Left out {path}: it repeats {copied.pop()}.")
            else:
                samples.append(sample)
        return samples

    people = []
    for files in reported(listed, len(listed), "reading", progress):
        genuine = readable(files.genuine)
        if len(genuine) > max(1, len(files.genuine) / 2):
            people.append(Person(files.name, genuine, readable(files.forged)))
        else:
            notice(f"Left out the folder {files.name}: it has too few usable files.")
    return people

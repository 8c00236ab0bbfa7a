"""`evaluate`: error rates from score files or folders of people, and a report that chooses a fusion rule."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from biostation.calibration.evaluation.comparison import DEFAULT_RULE, Comparison
from biostation.calibration.evaluation.feature_level import FEATURE_TRAITS, Cohort
from biostation.calibration.evaluation.figures import MatcherFigures
from biostation.calibration.evaluation.folds import Fitting
from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.evaluation.pages import report_page
from biostation.calibration.evaluation.score_files import read_pyeer, read_pyeer_searches, read_scores
from biostation.calibration.evaluation.study import Study, add_fusion, study_alone
from biostation.calibration.training import cohort_trials
from biostation.core.config import STANDARD_ACTIVITIES
from biostation.core.errors import InputError
from biostation.core.progress import Notice, Progress, no_notice, no_progress, reported
from biostation.core.settings.fusion import FITTED_RULES
from biostation.edge.fusion.features import FEATURE_METHODS
from biostation.edge.fusion.methods import make_method
from biostation.edge.fusion.station_rule import Shortlist
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.home import config_of, home_folder
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.fusion import SHORTLIST_SUFFIX
from biostation.workflows.training import read_cohort

PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Evaluation:
    target_fmr: float
    matchers: list[MatcherFigures]
    fusion: Comparison | None  # None for one matcher, or where the notes say why
    notes: list[str]
    report: Path | None
    fusion_file: Path | None  # for `install_fusion`


def evaluate(
    *sources: PathName,
    impostors: Sequence[PathName] = (),
    true_pairs: PathName | None = None,
    report: PathName | None = None,
    fmr: float | None = None,
    threshold: float | None = None,
    methods: Sequence[str] = (),
    distances: bool = False,
    failure_score: float | None = None,
    chimeric: bool = False,
    home: PathName | None = None,
    progress: Progress = no_progress,
    notice: Notice = no_notice,
) -> Evaluation:
    """Each source is a score file or a folder, as PATH or NAME=PATH. Of the home, only models and settings are read.

    With `impostors`, the sources are PyEER's genuine files, in the same order. With `true_pairs`, its searches.
    """
    config, sign = config_of(home_folder(home)), -1 if distances else 1
    fmr = config.activity(config.default_activity).target_fmr if fmr is None else fmr
    page = None if report is None else Path(report)
    _check_options(fmr, threshold, page)
    named = [pair for source in sources for pair in _named(source)]
    folders = [(name, path) for name, path in named if name and path.is_dir()]
    _check_methods(methods, {name.partition("-")[0] for name, _ in folders})
    files = _read_files([pair for pair in named if pair not in folders], impostors, true_pairs)
    listings = [replace(e, scores=np.where(e.scores == failure_score, np.nan, sign * e.scores)) for e in files]
    models = ModelStore(home_folder(home))
    cohorts: dict[str, Cohort] = {}
    for name, path in folders:
        trait = TRAITS[name.partition("-")[0]]  # the name is a trait's, or one of its matchers'
        cohort = Cohort(name, *read_cohort(path, trait, models, None if name == trait.name else name, progress, notice))
        listings.append(_score_cohort(cohort, progress))
        if trait.name in FEATURE_TRAITS:
            cohorts.setdefault(trait.name, cohort)
    listings = [listing.renumbered() for listing in listings] if chimeric else listings

    study = study_alone(listings, fmr, None if threshold is None else sign * threshold, progress)
    study.cohorts = cohorts
    study.notes += _notes(bool(folders), distances, chimeric)
    if len(listings) > 1:
        names = list(dict.fromkeys([DEFAULT_RULE, *methods])) if methods else []
        activities = STANDARD_ACTIVITIES | config.activities
        try:
            add_fusion(study, names, activities, progress, complete_only=chimeric or bool(folders))
        except InputError as error:
            study.notes.append(f"Nothing was fused. {error}")
    fusion_file = page.with_suffix(SHORTLIST_SUFFIX) if page and study.comparison else None
    if fusion_file:
        _shortlist(study, progress).save(fusion_file)
    if page:
        data = ", ".join(dict.fromkeys(path.resolve().name for _, path in named))
        report_page(study, data, fusion_file.name if fusion_file else "").write(page)
    return Evaluation(fmr, study.matchers, study.comparison, study.notes, page, fusion_file)


def _check_options(fmr: float, threshold: float | None, page: Path | None) -> None:
    if not 1e-12 <= fmr <= 0.1:
        raise InputError(f"The target FMR is {fmr:g}", "Give a share from 1e-12 to 0.1, such as 0.001 for 0.1%.")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("The threshold is not finite", "Give a score.")
    if page and (page.suffix.lower() not in (".html", ".htm") or page.is_dir()):
        raise InputError(f"{page} is no name for a report", "Name a file that ends in .html.")


def _check_methods(methods: Sequence[str], traits_in_folders: set[str]) -> None:
    for name in methods:
        if name not in FEATURE_METHODS:
            make_method(name)
        elif not traits_in_folders >= FEATURE_TRAITS:
            raise InputError(f"{name} joins features, which scores do not hold", "Give face=FOLDER and voice=FOLDER.")


def _named(source: PathName) -> list[tuple[str | None, Path]]:
    """A folder without a name is a trait's, or holds a folder for each trait."""
    name, _, rest = os.fspath(source).partition("=")
    if name and rest and not Path(source).exists():
        return [(name, Path(rest))]
    path = Path(source)
    if not path.is_dir():
        return [(None, path)]
    found = [(each.name, each) for each in (path, *sorted(path.glob("*/"))) if each.name in TRAITS.names()]
    if not found:
        raise InputError(f"It is not clear which trait {path} holds", "Give it as TRAIT=FOLDER, such as voice=people.")
    return list(found)


def _read_files(
    files: Sequence[tuple[str | None, Path]], impostors: Sequence[PathName], true_pairs: PathName | None
) -> list[Listing]:
    if impostors and (len(impostors) != len(files) or true_pairs):
        raise InputError(
            "The genuine and impostor files do not pair up", "Give --impostors once for each genuine file."
        )
    if impostors:
        return [read_pyeer(path, Path(other), name) for (name, path), other in zip(files, impostors, strict=True)]
    if true_pairs:
        return [read_pyeer_searches(path, Path(true_pairs), name) for name, path in files]
    return [listing for name, path in files for listing in read_scores(path, name)]


def _score_cohort(cohort: Cohort, progress: Progress) -> Listing:
    trials = cohort_trials(cohort.model, cohort.people, cohort.enrolment_samples, progress)
    forged = any(person.forged for person in cohort.people)  # then other writers are far too easy
    return Listing.of_trials(cohort.name, [trial for trial in trials if not forged or trial.client == trial.person])


def _notes(folders: bool, distances: bool, chimeric: bool) -> list[str]:
    notes = {
        "The home's models scored the folders. If they were trained on these people, the rates are too good.": folders,
        "The distances were negated, and so are the thresholds shown.": distances,
        "These people are chimeric: each joins the traits of unrelated people, which hides any dependence.": chimeric,
    }
    return [note for note, applies in notes.items() if applies]


def _shortlist(study: Study, progress: Progress) -> Shortlist:
    assert study.joined and study.comparison
    everyone, names = Fitting(study.joined), [name for name in study.fused if name in FITTED_RULES]
    rules = {name: everyone.station_rule(name) for name in reported(names, len(names), "fitting to all", progress)}
    return Shortlist(study.comparison.chosen, rules)

"""One whole evaluation: each matcher alone, then every method that joins them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from biostation.calibration.evaluation.comparison import Comparison, compare, suited_methods
from biostation.calibration.evaluation.feature_level import FEATURE_TRAITS, Cohort, feature_scores
from biostation.calibration.evaluation.figures import MatcherFigures, matcher_figures
from biostation.calibration.evaluation.folds import Halves
from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.evaluation.score_files import MOST_MATCHERS
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.core.config import Activity
from biostation.core.errors import InputError
from biostation.core.progress import Progress, reported
from biostation.core.samples import Floats
from biostation.edge.fusion.calibrating import WORST_USEFUL_EER
from biostation.edge.fusion.features import FEATURE_METHODS

LARGEST_SCORE = 1e30
MOST_SUBSETS = 256  # of the matchers; each needs a threshold for every method


@dataclass
class Study:
    """The figures, and the scores behind them for the plots."""

    target_fmr: float
    listings: Sequence[Listing]
    matchers: list[MatcherFigures]
    notes: list[str]
    comparison: Comparison | None = None
    joined: ScoreSet | None = None
    halves: Halves | None = None
    fused: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    cohorts: Mapping[str, Cohort] = field(default_factory=dict, repr=False)  # by trait, for the feature-level methods


def study_alone(listings: Sequence[Listing], fmr: float, threshold: float | None, progress: Progress) -> Study:
    _require_usable(listings)
    stage = reported(listings, len(listings), "measuring", progress)
    matchers = [matcher_figures(ScoreSet.join([listing]), fmr, threshold) for listing in stage]
    notes = []
    if nameless := [listing.name for listing in listings if listing.clients is None]:
        notes.append(
            f"The scores of {', '.join(nameless)} do not say who took part, so trials stand for people. Intervals are "
            "then too narrow, the lowest FMR is too low, and a split may leave one person on both sides."
        )
    if short := [f"{each.name} ({each.lowest_fmr:.2g})" for each in matchers if each.lowest_fmr > fmr]:
        notes.append(f"Too few impostor trials to show an FMR of {fmr:g}; the lowest supported: {', '.join(short)}.")
    if backward := [each.name for each in matchers if each.rates.area_under_roc < 0.5]:
        notes.append(f"Impostors score higher than clients in {', '.join(backward)}. For distances, use --distances.")
    for listing in listings:
        if (odd := listing.likely_failure_score) is not None:
            notes.append(
                f"In {listing.name}, {odd:g} lies far below every other score, which spoils some methods. If it marks "
                f"a failure to acquire, use --failure-score {odd:g}."
            )
    return Study(fmr, listings, matchers, notes)


def add_fusion(
    study: Study, names: Sequence[str], activities: Mapping[str, Activity], progress: Progress, *, complete_only: bool
) -> None:
    """Raises InputError if the scores cannot be joined or are too few. With no `names`, every method that suits."""
    listings = _worth_fusing(study)
    nameless = [listing for listing in listings if listing.clients is None]
    if nameless and (len(nameless) < len(listings) or len({(len(e.scores), e.genuine.sum()) for e in nameless}) > 1):
        raise InputError("The lists are not of the same attempts", "Give each file the columns client and person.")
    joined = ScoreSet.join(listings, complete_only=complete_only)
    if not (joined.attempts.present.sum(axis=1) > 1).any():
        raise InputError("No attempt has two scores", "Name the people alike in all, or pair them with --chimeric.")
    if len(np.unique(joined.attempts.present @ 2 ** np.arange(len(listings)))) > MOST_SUBSETS:
        raise InputError(f"The attempts lack scores in more than {MOST_SUBSETS} ways", "Evaluate fewer matchers.")
    halves = Halves(joined, with_history=joined.people_known)
    for fold in halves.folds:
        _ = fold.fitting.calibrations  # whose errors name the matcher that has too few trials
    rivals = _feature_level(study, listings, names, joined, halves, progress)
    on_scores = [name for name in names if name not in FEATURE_METHODS] or suited_methods(joined)
    study.comparison, study.fused = compare(halves, on_scores, study.target_fmr, activities, progress, rivals)
    study.joined, study.halves = joined, halves
    if all(outcome.errors.fnmr == 1 for outcome in study.comparison.outcomes):
        study.notes.append(
            "A station that is calibrated on half of these people accepts nobody: they are too few for its targets, or "
            "give too few traits. Add people, or compare the rules at a higher --fmr."
        )
    if nameless:
        study.notes.append("The nth genuine or impostor score of each list is taken to be of one attempt.")
    if any(joined.forged):
        study.notes.append("In fused trials every impostor signs with a skilled forgery, and forgeries are reused.")


def _worth_fusing(study: Study) -> list[Listing]:
    """A table often has columns of other numbers, such as a session or an age."""
    useless = [each.name for each in study.matchers if each.rates.equal_error_rate > WORST_USEFUL_EER]
    if not useless or len(study.listings) - len(useless) < 2:
        return list(study.listings)
    study.notes.append(f"Left out of the fusion, as they do not tell the people apart: {', '.join(useless)}.")
    return [listing for listing in study.listings if listing.name not in useless]


def _feature_level(
    study: Study,
    listings: Sequence[Listing],
    asked: Sequence[str],
    joined: ScoreSet,
    halves: Halves,
    progress: Progress,
) -> dict[str, Floats]:
    names = [name for name in FEATURE_METHODS if name in asked or not asked]
    if not names or study.cohorts.keys() != FEATURE_TRAITS:
        return {}
    try:
        scores = feature_scores(names, study.cohorts, listings, joined, halves, progress)
    except InputError as error:
        study.notes.append(f"The feature-level methods were left out. {error}")
        return {}
    study.notes.append('The "feature-" methods join the features of face and voice only. No station can use them.')
    return scores


def _require_usable(listings: Sequence[Listing]) -> None:
    names = [listing.name for listing in listings]
    if not 0 < len(names) <= MOST_MATCHERS:
        raise InputError(f"There are {len(names)} matchers to evaluate", f"Give 1 to {MOST_MATCHERS}.")
    for listing in listings:
        if names.count(listing.name) > 1:
            raise InputError(f"Two sets of scores are called {listing.name!r}", "Name each as NAME=PATH.")
        if (np.abs(listing.scores) > LARGEST_SCORE).any():
            raise InputError(f"{listing.name} has a score that is not finite", "Leave the score of a failure empty.")
        for side, kind in ((listing.genuine, "genuine"), (~listing.genuine, "impostor")):
            if np.isnan(listing.scores[side]).all():
                remedy = "A trial is genuine if its column `genuine` says so, or if its client and person are the same."
                raise InputError(f"{listing.name} has no {kind} scores", remedy)

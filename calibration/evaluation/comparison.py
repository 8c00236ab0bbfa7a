"""Ranks the fusion methods, chooses one for a station, and shows what that station would do."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from biostation.calibration.evaluation.bootstrap import fmr_upper_bound
from biostation.calibration.evaluation.figures import Errors, Rates, SearchRates, lowest_fmr, rates_of, search_rates
from biostation.calibration.evaluation.folds import Halves
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.core.config import Activity
from biostation.core.progress import Progress, reported
from biostation.core.samples import Floats
from biostation.core.settings.fusion import BUILT_IN_RULES, FITTED_RULES, FusionSettings
from biostation.edge.fusion.attempts import Flags
from biostation.edge.fusion.methods import FAMILIES

DEFAULT_RULE = FusionSettings().rule
USUAL_SOURCES = 2
CHANCE_DEVIATIONS = 2  # of McNemar's test
ALONE = "{} alone"


@dataclass(frozen=True)
class MethodFigures:
    name: str
    rates: Rates
    at_station: Errors | None  # with every safety rule, and a threshold set on the other half of the people


@dataclass(frozen=True)
class ActivityOutcome:
    activity: str
    target_fmr: float
    sources: int
    errors: Errors
    fmr_upper_bound: float
    spoofed: dict[str, Errors]  # by the source that is perfectly spoofed; only its false matches mean anything


@dataclass(frozen=True)
class Comparison:
    people: int | None
    lowest_fmr: float
    earlier_visits: int  # genuine attempts that user-dependent methods learnt from, and no method was tested on
    ranking: list[MethodFigures]  # best first
    votes: dict[str, Errors]
    searches: dict[str, SearchRates]
    chosen: str
    outcomes: list[ActivityOutcome]


def suited_methods(trials: ScoreSet) -> list[str]:
    """Those that these scores give something to work on."""
    suits = {
        "quality": bool((trials.attempts.qualities < 1).any()),
        "user": trials.people_known,
        "cohort": trials.people_known,
        "rank": trials.attempts.probes is not None,
    }
    return [name for family, names in FAMILIES.items() if suits.get(family, True) for name in names]


def compare(
    halves: Halves,
    names: Sequence[str],
    fmr: float,
    activities: Mapping[str, Activity],
    progress: Progress,
    rivals: Mapping[str, Floats] | None = None,
) -> tuple[Comparison, dict[str, Floats]]:
    """Also gives each method's scores of the tested attempts. `rivals` are such scores, ranked but never chosen."""
    tested, accepted = halves.tested, {}
    usual = Activity(target_fmr=fmr, sources=min(USUAL_SOURCES, len(set(tested.attempts.sources))))
    scores = {ALONE.format(name): column for name, column in zip(tested.names, tested.attempts.scores.T, strict=True)}
    scores |= rivals or {}
    for name in reported(names, len(names), "fusing", progress):
        scores[name] = halves.scores(name)
        # A station never learns how impostors score with one client, so those methods' figures would not be its own.
        if name in BUILT_IN_RULES | FITTED_RULES and name not in FAMILIES["user"]:
            accepted[name] = halves.accepts(FusionSettings(rule=name), usual)

    votes = {name: Errors.of(scores.pop(name) > 0, tested.genuine) for name in names if name in FAMILIES["decision"]}
    rates = rates_of(tested, {name: x for name, x in scores.items() if name not in FAMILIES["rank"]}, fmr)
    at_station = {name: Errors.of(verdicts, tested.genuine) for name, verdicts in accepted.items()}
    ranking = [MethodFigures(name, each, at_station.get(name)) for name, each in rates.items()]
    ranking.sort(key=lambda method: (method.rates.fnmr, method.rates.equal_error_rate, method.rates.cllr))
    searches = {
        name: found for name, x in scores.items() if (found := search_rates(tested, x, name in FAMILIES["rank"]))
    }
    in_order = {method.name: accepted[method.name] for method in ranking if method.name in accepted}
    chosen = _choose(in_order, tested.genuine, fmr) if lowest_fmr(tested) <= fmr else DEFAULT_RULE
    outcomes = [_outcome(halves, FusionSettings(rule=chosen), name, activity) for name, activity in activities.items()]
    by_rank_one = dict(sorted(searches.items(), key=lambda pair: (-pair[1].cmc[0], pair[1].open_set_fnir or 0)))
    counts = tested.people, lowest_fmr(tested), halves.earlier_visits
    return Comparison(*counts, ranking, votes, by_rank_one, chosen, outcomes), scores


def _outcome(halves: Halves, settings: FusionSettings, name: str, activity: Activity) -> ActivityOutcome:
    tested, accepted = halves.tested, halves.accepts(settings, activity)
    spoofed = {
        source: Errors.of(halves.accepts(settings, activity, spoofed=source), tested.genuine)
        for source in dict.fromkeys(tested.attempts.sources)
    }
    errors, bound = Errors.of(accepted, tested.genuine), fmr_upper_bound(tested, accepted)
    return ActivityOutcome(name, activity.target_fmr, activity.sources, errors, bound, spoofed)


def _choose(accepted: Mapping[str, Flags], genuine: Flags, fmr: float) -> str:
    """The rule that held the target and referred the fewest clients, the first of equals.

    Among dozens of rules one is always a little ahead by luck, so the default yields only to a lead beyond chance.
    """
    holding = [name for name, verdicts in accepted.items() if verdicts[~genuine].mean() <= fmr]
    best = max(holding, key=lambda name: accepted[name][genuine].sum(), default=DEFAULT_RULE)
    if DEFAULT_RULE not in holding:
        return best
    differences = accepted[best][genuine].astype(int) - accepted[DEFAULT_RULE][genuine]
    return best if differences.sum() > CHANCE_DEVIATIONS * math.sqrt(abs(differences).sum()) else DEFAULT_RULE

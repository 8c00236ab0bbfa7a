"""Fusion on scores-bssr1: fitted on half the people and tested on the others, both ways round."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bssr1 import read_bssr1
from biostation.calibration.evaluation.bootstrap import fmr_upper_bound
from biostation.calibration.evaluation.comparison import DEFAULT_RULE, compare, suited_methods
from biostation.calibration.evaluation.figures import Errors, rates_of
from biostation.calibration.evaluation.folds import Halves
from biostation.calibration.evaluation.pages import counts, percent
from biostation.core.config import STANDARD_ACTIVITIES, Activity
from biostation.core.progress import no_progress
from biostation.core.settings.fusion import FusionSettings
from biostation.edge.fusion.curve import Curve
from biostation.edge.verifier.decision import Origin, Status, TraitResult
from biostation.edge.verifier.policy import Claim, Hearing, decide

FMR, FIRST_STEP, GOAL = 1e-4, 0.015, 0.007
METHODS = (DEFAULT_RULE, "logistic", "msjp-gmm-x", "gaussian-adapted", "cohort-logistic")
RANDOM_SPLITS = 3
STAND_IN_TRAITS = ("face", "face3d", "fingerprint", "vein")  # which have the same sources as the four matchers
OTHER_IMPOSTORS = 2000


def method_rows(halves: Halves, others: list[Halves]) -> Iterator[list[str]]:
    def fnmr_of(split: Halves, name: str) -> float:
        scores, genuine = split.scores(name), split.tested.genuine
        return Curve.of(scores[genuine], scores[~genuine]).fnmr_at(FMR)

    for name, rates in rates_of(halves.tested, {name: halves.scores(name) for name in METHODS}, FMR).items():
        targets = [f"{percent(target)} {'met' if rates.fnmr <= target else 'missed'}" for target in (FIRST_STEP, GOAL)]
        interval = "-".join(map(percent, rates.fnmr_interval))
        yield [name, *counts(rates.errors), interval, *targets, ", ".join(percent(fnmr_of(s, name)) for s in others)]


def decided(halves: Halves, activity: Activity, settings: FusionSettings, rows: np.ndarray) -> list[bool]:
    """One by one, by the function that decides at the desk."""
    claim, verdicts = Claim("someone", "measured", activity, settings, test=True), []
    for row in rows:
        fold = halves.folds[int(row >= len(halves.folds[0].tested.genuine))]
        heard = zip(STAND_IN_TRAITS, halves.tested.attempts.scores[row], fold.fitting.calibrations, strict=True)
        hearings = [
            Hearing(TraitResult(trait, Status.SCORED, Origin.FILE, score=score, quality=1.0), [calibration])
            for trait, score, calibration in heard
            if not np.isnan(score)
        ]
        verdicts.append(decide(claim, hearings).accepted)
    return verdicts


def station_row(halves: Halves, title: str, activity: Activity, settings: FusionSettings) -> list[str]:
    """Judged all at once; every client, every accepted impostor and some others are then decided singly too."""
    tested, accepted = halves.tested, halves.accepts(settings, activity)
    rows = np.union1d(np.flatnonzero(accepted | tested.genuine), np.linspace(0, len(accepted) - 1, OTHER_IMPOSTORS))
    np.testing.assert_array_equal(decided(halves, activity, settings, rows.astype(int)), accepted[rows.astype(int)])
    spoofed = max(
        Errors.of(halves.accepts(settings, activity, source), tested.genuine).fmr
        for source in set(tested.attempts.sources)
    )
    bound = fmr_upper_bound(tested, accepted)
    return [
        title,
        f"{activity.target_fmr:g}",
        *counts(Errors.of(accepted, tested.genuine)),
        *map(percent, (bound, spoofed)),
    ]


def print_table(headings: str, rows: Iterator[list[str]] | list[list[str]]) -> None:
    print(f"| {headings} |\n{'|-' * (headings.count('|') + 1)}|")
    for cells in rows:
        print("|", " | ".join(cells), "|", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of real recordings")
    trials = read_bssr1(parser.parse_args().data)
    halves, others = Halves(trials), [Halves(trials, seed=seed) for seed in range(RANDOM_SPLITS)]
    headings = f"Method | False non-matches at FMR {percent(FMR)} | False matches | 95% interval | First step | Goal"
    print_table(f"{headings} | FNMR in random splits", method_rows(halves, others))

    usual, standard = FusionSettings(), STANDARD_ACTIVITIES["standard"]
    bare = standard.model_copy(update={"sources": 1}), FusionSettings(conflict_limit=1 - 1e-9)
    rows = [station_row(halves, "standard, its threshold alone", *bare)]
    rows += [station_row(halves, name, activity, usual) for name, activity in STANDARD_ACTIVITIES.items()]
    headings = "Activity | Target FMR | Clients referred | Impostors accepted | FMR, 95% upper bound"
    print_table(f"{headings} | Accepted with one trait spoofed, at worst", rows)

    comparison, _ = compare(halves, suited_methods(trials), standard.target_fmr, {}, no_progress)
    referred = {method.name: method.at_station.false_non_matches for method in comparison.ranking if method.at_station}
    print(
        f"Of {len(referred)} rules at a station, `evaluate` chooses {comparison.chosen}. The default refers "
        f"{referred[DEFAULT_RULE]} clients; the others refer {min(referred.values())} to {max(referred.values())}."
    )


if __name__ == "__main__":
    main()

"""Backs of fists: each hand is enrolled on its first session and probed with its second."""

import csv
from collections.abc import Iterator
from pathlib import Path

from benchmarks.result import Result
from biostation.calibration.trials import Probe, run_trials
from biostation.core.samples import Sample
from biostation.edge.modalities.vein import TRAIT, PatternMatcher


def results(data: Path) -> Iterator[Result]:
    folder = data / "vein"
    rows = csv.DictReader((folder / "hands.csv").read_text().splitlines())
    owners = {row["hand"]: int(row["person"]) for row in rows if (folder / row["hand"]).is_dir()}

    def session(hand: str, number: int) -> list[Sample]:
        return [TRAIT.read_file(path) for path in sorted((folder / hand).glob(f"{number}-*.png"))]

    enrolments = {hand: session(hand, 1) for hand in owners}
    probes = (Probe(hand, sample) for hand in owners for sample in session(hand, 2))
    yield Result(
        "vein, second session (each hand counts as a person)",
        run_trials(PatternMatcher.shipped(), enrolments, probes),
        tuned_on=frozenset(hand for hand, person in owners.items() if person % 2),
        first_step=0.015,
        goal=0.004,
        calibrates=PatternMatcher.name,
    )

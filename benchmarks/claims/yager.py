"""Of the belief rules, Yager's is the most cautious when the traits contradict each other."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import logit

from benchmarks.bssr1 import read_bssr1
from benchmarks.claim import Claim
from biostation.calibration.evaluation.folds import Halves
from biostation.edge.fusion.belief import BELIEF_RULES, conflict, mass_from

LEAST_CONFLICT = 0.5
THRESHOLD = 0.98  # the paper's


def claims(data: Path) -> Iterator[Claim]:
    halves, conflicts = Halves(read_bssr1(data)), []
    for fold in halves.folds:
        columns = zip(fold.fitting.calibrations, fold.tested.attempts.scores.T, strict=True)
        conflicts.append(conflict(mass_from(np.nan_to_num([each.belief_log_odds(x) for each, x in columns]))))
    torn, genuine = np.concatenate(conflicts) > LEAST_CONFLICT, halves.tested.genuine
    passed = {rule: torn & (halves.scores(rule) > logit(THRESHOLD)) for rule in BELIEF_RULES}
    counts = (f"{rule} {rows[genuine].sum()} and {rows[~genuine].sum()}" for rule, rows in passed.items())
    yield Claim(
        "Yager is the most cautious under conflict",
        f"scores-bssr1; {torn[genuine].sum()} genuine, {torn[~genuine].sum()} impostor trials of K > {LEAST_CONFLICT}",
        f"clients and impostors accepted at {THRESHOLD}: {'; '.join(counts)}",
        all(passed["yager"].sum() < rows.sum() for rule, rows in passed.items() if rule != "yager"),
    )

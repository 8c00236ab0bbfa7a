"""Fusion beats the best single trait."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bssr1 import read_bssr1
from benchmarks.claim import Claim, lowest_eer
from biostation.calibration.evaluation.comparison import DEFAULT_RULE
from biostation.calibration.evaluation.folds import Halves


def claims(data: Path) -> Iterator[Claim]:
    halves = Halves(read_bssr1(data))
    tested = halves.tested
    scores = {
        DEFAULT_RULE: halves.scores(DEFAULT_RULE),
        **dict(zip(tested.names, tested.attempts.scores.T, strict=True)),
    }
    yield lowest_eer("Fusion beats the best single trait", "scores-bssr1", tested, scores)

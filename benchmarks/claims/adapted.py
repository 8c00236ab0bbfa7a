"""Fusion that is adapted to each client beats both the global and the local kind."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.accuracy import gaze, signature
from benchmarks.claim import Claim, chimeras, lowest_eer
from biostation.calibration.evaluation.folds import Halves


def claims(data: Path) -> Iterator[Claim]:
    """These two traits have the most samples of each person, and enough errors to tell methods apart."""
    trials = chimeras(signature=next(signature.results(data)).trials, gaze=next(gaze.results(data)).trials)
    halves = Halves(trials, with_history=True)
    chimeric = "chimeric: SVC2004 with skilled forgeries, and gaze-identity; 3 earlier visits of each client"
    for kind in ("gaussian", "svm"):
        scores = {name: halves.scores(name) for name in (f"{kind}-adapted", kind, f"{kind}-local")}
        yield lowest_eer(f"Adapted beats global and local ({kind})", chimeric, halves.tested, scores)

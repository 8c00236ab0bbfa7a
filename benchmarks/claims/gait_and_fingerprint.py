"""Gait and fingerprint together beat the fingerprint, by the paper's sum of normalised scores."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.accuracy import fingerprint, gait
from benchmarks.claim import Claim, chimeras, lowest_eer
from biostation.calibration.evaluation.folds import Halves

METHOD = "sum-z-score"


def claims(data: Path) -> Iterator[Claim]:
    fingers = next(result for result in fingerprint.results(data) if "FVC2004" in result.title)
    for walks in (result for result in gait.results(data) if "gait-hapt" in result.title):
        halves = Halves(chimeras(fingerprint=fingers.trials, gait=walks.trials))
        scores = {METHOD: halves.scores(METHOD), "fingerprint": halves.tested.attempts.scores[:, 0]}
        chimeric = f"chimeric: FVC2004, and gait-hapt by {walks.calibrates}"
        yield lowest_eer("Gait + fingerprint beats fingerprint", chimeric, halves.tested, scores)

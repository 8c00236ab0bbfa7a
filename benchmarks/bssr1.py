"""NIST's scores of two face matchers and two fingers, for the same 517 people."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from biostation.calibration.evaluation.score_files import read_scores
from biostation.calibration.evaluation.score_set import ScoreSet

FAILURE = -1


def read_bssr1(data: Path) -> ScoreSet:
    """The face matchers are one source, and each finger is one."""
    listings = read_scores(data / "scores-bssr1" / "bssr1-set1.npz")
    return ScoreSet.join([replace(e, scores=np.where(e.scores == FAILURE, np.nan, e.scores)) for e in listings])

"""Fits a calibration to trials."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from biostation.calibration.trials import Trial
from biostation.edge.fusion.calibrating import calibrate
from biostation.edge.fusion.calibration import Calibration


def fit_calibration(*cohorts: Sequence[Trial], model_id: str, device_model: str, data: str) -> Calibration:
    """Of several cohorts, the one whose impostors do best sets the tail. Unusable probes never reach fusion."""
    usable = [[trial for trial in cohort if np.isfinite(trial.score)] for cohort in cohorts]
    scored = [trial for cohort in usable for trial in cohort]
    impostors = [trial for trial in scored if not trial.genuine]
    return calibrate(
        np.array([trial.score for trial in scored if trial.genuine]),
        [np.array([trial.score for trial in cohort if not trial.genuine]) for cohort in usable],
        data=data,
        distinct_impostors=distinct_impostors([t.client for t in impostors], [t.person for t in impostors]),
        people=len({trial.client for trial in scored}),
        model_id=model_id,
        device_model=device_model,
    )


def distinct_impostors(clients: ArrayLike, persons: ArrayLike) -> int:
    """Two people are one trial, however often and whichever way round they meet. Each forgery is."""
    names, places = np.unique([clients, persons], return_inverse=True)
    first, second = np.sort(places.reshape(2, -1), axis=0)
    return int((first == second).sum()) + len(np.unique((first * len(names) + second)[first != second]))

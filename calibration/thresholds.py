"""Fits a calibration to trials."""

from collections.abc import Sequence

import numpy as np

from biostation.calibration.trials import Trial
from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.doubt import RegionOfDoubt
from biostation.edge.fusion.error_rates import equal_error

RULE_OF_THREE = 3  # no error in n trials shows a rate below 3 / n, at 95% confidence
FEWEST_TRIALS = 10  # of each kind
WORST_USEFUL_EER = 0.45
TAIL_POINTS = 64


def fit_calibration(*cohorts: Sequence[Trial], model_id: str, device_model: str, data: str) -> Calibration:
    """Of several cohorts, the one whose impostors do best sets the tail. Unusable probes never reach fusion."""
    usable = [[trial for trial in cohort if np.isfinite(trial.score)] for cohort in cohorts]
    scored = [trial for cohort in usable for trial in cohort]
    genuine = np.array([trial.score for trial in scored if trial.genuine])
    impostors = [trial for trial in scored if not trial.genuine]
    impostor = np.array([trial.score for trial in impostors])
    attempts = _distinct_attempts(impostors)
    if min(len(genuine), attempts) < FEWEST_TRIALS:
        raise InputError(
            f"{data}: {len(genuine)} genuine and {attempts} distinct impostor trials are too few to calibrate",
            f"Add people or samples until there are at least {FEWEST_TRIALS} of each.",
        )
    error_rate = equal_error(genuine, impostor).rate
    if error_rate > WORST_USEFUL_EER or genuine.mean() <= impostor.mean():
        cause = f"{data}: the scores do not tell these people apart (EER {error_rate:.0%})"
        raise InputError(cause, "Check that each folder holds one person.")
    slope, intercept = _likelihood_line(genuine, impostor)
    shares = np.geomspace(RULE_OF_THREE / attempts, 1, TAIL_POINTS, endpoint=False)
    tails = [np.quantile([t.score for t in c if not t.genuine], 1 - shares, method="higher") for c in usable]
    return Calibration(
        model_id=model_id,
        device_model=device_model,
        data=data,
        people=len({trial.client for trial in scored}),
        genuine_trials=len(genuine),
        impostor_trials=len(impostor),
        equal_error_rate=error_rate,
        lowest_fnmr=RULE_OF_THREE / len(genuine),
        slope=slope,
        intercept=intercept,
        doubt=RegionOfDoubt.fit(genuine, impostor),
        tail_shares=tuple(shares.tolist()),
        tail_scores=tuple(np.max(tails, axis=0).tolist()),
    )


def _distinct_attempts(impostors: Sequence[Trial]) -> int:
    """Two people are one trial, however often and whichever way round they meet. Each forgery is."""
    forgeries = sum(trial.client == trial.person for trial in impostors)
    return forgeries + len(
        {frozenset((trial.client, trial.person)) for trial in impostors if trial.client != trial.person}
    )


def _likelihood_line(genuine: Floats, impostor: Floats) -> tuple[float, float]:
    """Logistic regression with both classes weighted alike, so that its log odds are a log-likelihood ratio."""
    from sklearn.linear_model import LogisticRegression

    scores = np.concatenate([genuine, impostor])
    centre, spread = scores.mean(), np.sqrt((genuine.var() + impostor.var()) / 2) or 1.0
    is_genuine = np.arange(len(scores)) < len(genuine)
    weights = np.where(is_genuine, 1, len(genuine) / len(impostor))
    fitted = LogisticRegression().fit(((scores - centre) / spread)[:, None], is_genuine, sample_weight=weights)
    slope = float(fitted.coef_[0, 0] / spread)
    return slope, float(fitted.intercept_[0] - slope * centre)

"""Fits a calibration to one matcher's scores."""

from collections.abc import Sequence

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.doubt import RegionOfDoubt
from biostation.edge.fusion.error_rates import equal_error
from biostation.edge.fusion.learners import Logistic

RULE_OF_THREE = 3  # no error in n trials shows a rate below 3 / n, at 95% confidence
FEWEST_TRIALS = 10  # of each kind
WORST_USEFUL_EER = 0.45
TAIL_POINTS = 64
LEAST_SPREAD = 1e-3  # of the spread of both classes together; within each, a yes/no unit's is only rounding


def calibrate(
    genuine: Floats,
    impostor_cohorts: Sequence[Floats],
    *,
    data: str,
    distinct_impostors: int | None = None,
    people: int = 0,
    model_id: str = "any",
    device_model: str = "any",
) -> Calibration:
    """From finite scores. Of several cohorts, the one whose impostors do best sets the tail."""
    impostor = np.concatenate(impostor_cohorts)
    attempts = len(impostor) if distinct_impostors is None else distinct_impostors
    if min(len(genuine), attempts) < FEWEST_TRIALS:
        raise InputError(
            f"{data}: {len(genuine)} genuine and {attempts} distinct impostor trials are too few to calibrate",
            f"Add people or samples until there are at least {FEWEST_TRIALS} of each.",
        )
    error_rate = equal_error(genuine, impostor).rate
    if error_rate > WORST_USEFUL_EER or genuine.mean() <= impostor.mean():
        cause = f"{data}: the scores do not tell these people apart (EER {error_rate:.0%})"
        raise InputError(cause, "Check that each folder holds one person, and that higher scores are more alike.")
    slope, intercept = likelihood_line(genuine, impostor)
    shares = np.geomspace(RULE_OF_THREE / attempts, 1, TAIL_POINTS, endpoint=False)
    tails = [np.quantile(cohort, 1 - shares, method="higher") for cohort in impostor_cohorts]
    return Calibration(
        model_id=model_id,
        device_model=device_model,
        data=data,
        people=people,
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


def likelihood_line(genuine: Floats, impostor: Floats) -> tuple[float, float]:
    """The slope and the intercept that turn a score into a log-likelihood ratio, by logistic regression."""
    scores = np.concatenate([genuine, impostor])
    centre, within = scores.mean(), np.sqrt((genuine.var() + impostor.var()) / 2)
    spread = max(within, LEAST_SPREAD * scores.std()) or 1.0
    weight, bias = Logistic().fit(((scores - centre) / spread)[:, None], np.arange(len(scores)) < len(genuine)).plane_
    return float(weight / spread), float(bias - weight / spread * centre)

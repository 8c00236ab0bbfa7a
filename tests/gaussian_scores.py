"""Calibrations of made-up matchers whose impostors score N(0, 1) and whose clients score N(separation, 1)."""

from functools import cache

import numpy as np

from biostation.calibration.thresholds import fit_calibration
from biostation.calibration.trials import Trial


@cache
def gaussian_calibration(separation=3.0, people=60, seed=0):
    random = np.random.default_rng(seed)
    trials = [Trial(str(a), str(b), False, random.normal()) for a in range(people) for b in range(people) if a != b]
    trials += [Trial(str(a), str(a), True, random.normal(separation)) for a in range(people) for _ in range(20)]
    return fit_calibration(trials, model_id="made-up", device_model="made-up", data=f"{people} synthetic people")

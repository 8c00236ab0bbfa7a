"""Calibrations of made-up matchers whose impostors score N(0, 1) and whose clients score N(separation, 1)."""

from functools import cache

import numpy as np

from biostation.calibration.thresholds import fit_calibration
from biostation.calibration.trials import Trial
from biostation.edge.fusion.attempts import Attempts


@cache
def gaussian_calibration(separation=3.0, people=60, seed=0):
    random = np.random.default_rng(seed)
    trials = [Trial(str(a), str(b), False, random.normal()) for a in range(people) for b in range(people) if a != b]
    trials += [Trial(str(a), str(a), True, random.normal(separation)) for a in range(people) for _ in range(20)]
    return fit_calibration(trials, model_id="made-up", device_model="made-up", data=f"{people} synthetic people")


SEPARATIONS = np.array([2.0, 2.5, 3.0])


@cache
def gaussian_attempts(people=20, visits=6, seed=0, degraded=0.25):
    """Every visit against every client, by three matchers. A degraded sample says nothing, and has a quality of 0.2."""
    random = np.random.default_rng(seed)
    persons, turns, clients = np.indices((people, visits, people)).reshape(3, -1)
    probes, genuine = persons * visits + turns, persons == clients
    poor = (random.random((people * visits, 3)) < degraded)[probes]
    scores = random.normal(size=poor.shape) + genuine[:, None] * SEPARATIONS * ~poor
    qualities, sources = np.where(poor, 0.2, 1), ("voice", "gait", "signature")
    return Attempts.of(scores, qualities, sources=sources, clients=clients, probes=probes), genuine, persons


def write_scores(path, **options):
    attempts, _, persons = gaussian_attempts(**options)
    header = ",".join(["client", "person", *attempts.sources, *(f"{name}_quality" for name in attempts.sources)])
    table = np.column_stack([attempts.clients, persons, attempts.scores, attempts.qualities])
    np.savetxt(path, table, "%.6g", ",", header=header, comments="")
    return path

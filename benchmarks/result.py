"""One row of the accuracy table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biostation.calibration.trials import Trial
from biostation.edge.fusion.error_rates import EqualError, equal_error

BOOTSTRAP_DRAWS = 300


@dataclass(frozen=True)
class Result:
    title: str
    trials: Sequence[Trial]  # from background models that were trained on none of the people in each trial
    tuned_on: frozenset[str]  # the people whose scores guided any setting
    first_step: float | None = None
    goal: float | None = None
    calibrates: str | None = None  # the matcher whose starter calibration rests on these trials

    @property
    def held_out(self) -> list[Trial]:
        return [trial for trial in self.trials if not {trial.client, trial.person} & self.tuned_on]


def equal_error_of(trials: Sequence[Trial]) -> EqualError:
    return equal_error([t.score for t in trials if t.genuine], [t.score for t in trials if not t.genuine])


def interval_by_person(trials: Sequence[Trial]) -> tuple[float, float]:
    """The 95% bootstrap interval of the EER. People are drawn, as their trials are not independent."""
    people, index = np.unique([[trial.client, trial.person] for trial in trials], return_inverse=True)
    client, person = index.reshape(-1, 2).T
    scores = np.array([trial.score for trial in trials])
    genuine = np.array([trial.genuine for trial in trials])
    random = np.random.default_rng(0)
    rates = []
    while len(rates) < BOOTSTRAP_DRAWS:
        drawn = random.multinomial(len(people), np.full(len(people), 1 / len(people)))
        weight = drawn[client] * np.where(client == person, 1, drawn[person])
        if weight[genuine].any() and weight[~genuine].any():
            rates.append(equal_error(*(np.repeat(scores[side], weight[side]) for side in (genuine, ~genuine))).rate)
    low, high = np.percentile(rates, [2.5, 97.5])
    return float(low), float(high)

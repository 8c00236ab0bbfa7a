"""One row of the accuracy table."""

from collections.abc import Sequence
from dataclasses import dataclass

from biostation.calibration.evaluation.bootstrap import intervals
from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.calibration.trials import Trial
from biostation.edge.fusion.error_rates import EqualError, equal_error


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
    scored = ScoreSet.join([Listing.of_trials("scores", trials)])
    return intervals(scored, scored.attempts.scores.T, fmr=0)[0].equal_error_rate

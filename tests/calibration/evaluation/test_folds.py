from dataclasses import replace

import numpy as np
import pytest

from biostation.calibration.evaluation.bootstrap import fmr_upper_bound, intervals
from biostation.calibration.evaluation.comparison import DEFAULT_RULE, _choose
from biostation.calibration.evaluation.folds import Halves
from biostation.calibration.evaluation.score_files import read_scores
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.edge.fusion.curve import Curve
from biostation.edge.fusion.error_rates import equal_error
from tests.gaussian_scores import write_scores


@pytest.fixture
def trials(tmp_path):
    return ScoreSet.join(read_scores(write_scores(tmp_path / "scores.csv")))


def people_of(trials):
    return {*trials.clients, *trials.persons}


@pytest.mark.parametrize("seed", [None, 1])
def test_nobody_is_tested_who_was_fitted_to(trials, seed):
    halves = Halves(trials, with_history=True, seed=seed)
    assert people_of(halves.tested) == people_of(trials)
    assert (halves.earlier_visits, halves.tested.genuine.sum()) == (60, 60)
    for fold in halves.folds:
        assert not people_of(fold.tested) & people_of(fold.fitting.trials)
        assert not {*map(bytes, fold.tested.attempts.scores)} & {*map(bytes, fold.history.attempts.scores)}


def test_an_interval_surrounds_its_figure(trials):
    scores = trials.attempts.scores[:, 0]
    sides = scores[trials.genuine], scores[~trials.genuine]
    (found,) = intervals(trials, [scores], 0.01)
    assert found.equal_error_rate[0] < equal_error(*sides).rate < found.equal_error_rate[1]
    assert found.fnmr[0] < Curve.of(*sides).fnmr_at(0.01) < found.fnmr[1]


def test_errors_that_are_one_persons_widen_the_interval(trials):
    scores = np.where(trials.genuine & (trials.clients > 1), 1.0, 0.0)
    rows = np.arange(len(scores))
    widths = [
        np.ptp(intervals(t, [scores], 0.01)[0].fnmr) for t in (trials, replace(trials, clients=rows, persons=rows))
    ]
    assert widths[0] > 1.8 * widths[1]


def test_no_false_match_bounds_the_rate_by_the_pairs_of_people(trials):
    assert fmr_upper_bound(trials, trials.genuine) == pytest.approx(1 - 0.05 ** (1 / 190))


def test_the_default_yields_only_to_a_clear_lead_that_holds_the_target():
    rows = np.arange(200)
    genuine, default = rows < 100, rows < 80
    assert _choose({"other": rows < 82, DEFAULT_RULE: default}, genuine, 0.01) == DEFAULT_RULE
    assert _choose({"other": rows < 95, DEFAULT_RULE: default}, genuine, 0.01) == "other"
    assert _choose({"other": rows < 110, DEFAULT_RULE: default}, genuine, 0.01) == DEFAULT_RULE


def test_fusion_on_bssr1(real_data):
    from benchmarks.bssr1 import read_bssr1

    halves = Halves(read_bssr1(real_data))
    for name, most in ((DEFAULT_RULE, 0.015), ("cohort-logistic", 0.007)):
        scores, genuine = halves.scores(name), halves.tested.genuine
        assert Curve.of(scores[genuine], scores[~genuine]).fnmr_at(1e-4) <= most

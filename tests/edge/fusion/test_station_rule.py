from functools import cache

import numpy as np
import pytest

from biostation.core.config import Activity
from biostation.core.settings.fusion import BUILT_IN_RULES, FITTED_RULES, FusionSettings
from biostation.edge.fusion.attempts import Attempts
from biostation.edge.fusion.evidence import Panel, Witness
from biostation.edge.fusion.methods import make_method
from biostation.edge.fusion.station_rule import REMEMBERED_VISITS, StationRule
from biostation.edge.verifier.decision import Origin, Status, TraitResult
from biostation.edge.verifier.policy import Claim, Hearing, accepted, decide
from tests.gaussian_scores import SEPARATIONS, gaussian_attempts, gaussian_calibration

SOURCES = ("voice", "gait", "signature")
TARGET = 5e-3


def calibrations():
    return [gaussian_calibration(separation, seed=seed) for seed, separation in enumerate(SEPARATIONS.tolist())]


@cache
def rule_of(name):
    labelled, genuine, _ = gaussian_attempts()
    attempts = Attempts.of(labelled.scores, labelled.qualities, sources=SOURCES)
    return StationRule.of(name, make_method(name).fit(attempts, genuine), calibrations(), attempts, genuine)


def panel_of(name, count=3, rule=None):
    witnesses = tuple(map(Witness, SOURCES[:count], calibrations()))
    return Panel(witnesses, FusionSettings(rule=name), None if name in BUILT_IN_RULES else rule or rule_of(name))


def share_passing(panel, shift=0.0, count=20_000):
    """Half the samples are spoilt, as an impostor might choose."""
    random = np.random.default_rng(3)
    scores = random.normal(size=(len(panel.witnesses), count)) + shift
    weighing = panel.weigh(scores, random.choice([1, 1 if shift else 0.2], scores.shape), TARGET)
    clean = panel.fuse(scores)
    assert (weighing.fused <= clean).all()
    return np.mean(clean > weighing.threshold)


@pytest.mark.parametrize("name", sorted(FITTED_RULES))
def test_every_rule_holds_the_target_for_a_subset_and_for_all(name):
    for count in (2, 3):
        panel = panel_of(name, count)
        assert panel.rule == name
        assert panel.supports(TARGET)
        assert share_passing(panel) <= 1.3 * TARGET
        assert share_passing(panel, shift=3, count=500) > 0.4


@pytest.mark.parametrize("name", ["gaussian-local", "gaussian-adapted", "svm-local", "threshold-local", "user-quality"])
def test_a_client_with_weak_visits_does_not_open_the_door(name):
    rule, profile = rule_of(name), None
    for _ in range(REMEMBERED_VISITS + 2):
        profile = rule.learn(profile, {"voice": 0.1, "gait": 4.0})
    personal = panel_of(name, rule=rule.for_client(profile))
    assert len(profile["visits"]) == REMEMBERED_VISITS
    assert personal.fuse([1, 3, 1]) != panel_of(name).fuse([1, 3, 1])
    assert share_passing(personal) <= 1.3 * TARGET
    assert not rule.method.clients_


@pytest.mark.parametrize("usual_evidence", [1.0, 3.0, 3.5])
def test_a_steady_clients_narrow_peak_beyond_a_small_sites_tail_holds_the_target(usual_evidence):
    rule, profile, target = rule_of("gaussian-local"), None, 3e-4
    for _ in range(REMEMBERED_VISITS):
        profile = rule.learn(profile, dict.fromkeys(SOURCES[:2], usual_evidence))
    witnesses = tuple(Witness(SOURCES[i], gaussian_calibration(SEPARATIONS[i], 22, i)) for i in range(2))
    panel = Panel(witnesses, FusionSettings(rule=rule.name), rule.for_client(profile))
    lean = 1.5
    scores = np.random.default_rng(1).normal(lean, size=(2, 100_000))
    weights = np.exp(lean**2 / 2 - lean * scores).prod(axis=0)
    passed = accepted(Activity(target_fmr=target), panel, panel.weigh(scores, np.ones_like(scores), target))
    assert np.mean(weights * passed) <= target


def test_a_target_beyond_a_clients_own_rule_is_left_to_the_likelihood_ratio():
    rule, small = rule_of("gaussian-adapted"), [gaussian_calibration(SEPARATIONS[i], 22, i) for i in range(2)]
    rule = rule.for_client(rule.learn(None, dict.fromkeys(SOURCES[:2], 3.5)))
    results = [TraitResult(trait, Status.SCORED, Origin.LIVE, score=5.0, quality=1.0) for trait in SOURCES[:2]]
    hearings = [Hearing(result, [calibration]) for result, calibration in zip(results, small, strict=True)]
    for target, decided_by in ((1e-2, "gaussian-adapted"), (3e-4, "likelihood-ratio")):
        claim = Claim("ada", "standard", Activity(target_fmr=target), FusionSettings(rule=rule.name), test=False)
        decision = decide(claim, hearings, rule)
        assert (decision.outcome, decision.rule) == ("accept", decided_by)


def test_a_trait_that_the_rule_does_not_know_leaves_it_to_the_likelihood_ratio():
    witnesses = tuple(map(Witness, ("voice", "vein"), calibrations()))
    panel = Panel(witnesses, FusionSettings(rule="gmm"), rule_of("gmm"))
    assert (panel.rule, panel.fuse([2, 3])) == ("likelihood-ratio", Panel(witnesses, FusionSettings()).fuse([2, 3]))


@pytest.mark.parametrize("name", [*sorted(BUILT_IN_RULES), "max-z-score", "quality-svm"])
def test_judging_many_attempts_at_once_agrees_with_each_decision(name):
    random, activity, panel = np.random.default_rng(0), Activity(target_fmr=TARGET), panel_of(name)
    scores, qualities = random.normal(1.5, 2, (3, 100)), random.choice([1, 1, 0.5], (3, 100))
    claim = Claim("ada", "any", activity, panel.settings, test=True)

    def decided(row):
        heard = zip(SOURCES, scores[:, row], qualities[:, row], calibrations(), strict=True)
        hearings = [Hearing(TraitResult(t, Status.SCORED, Origin.FILE, None, s, q), [c]) for t, s, q, c in heard]
        return decide(claim, hearings, panel.fitted).accepted

    verdicts = accepted(activity, panel, panel.weigh(scores, qualities, TARGET))
    assert 10 < verdicts.sum() < 90
    assert verdicts.tolist() == [decided(row) for row in range(100)]
    assert not accepted(activity, panel, panel.weigh([1e9, 0, 0], [1, 1, 1], TARGET))

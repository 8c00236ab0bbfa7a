from dataclasses import replace

import pytest

from biostation.core.config import Activity
from biostation.core.settings.fusion import FusionRule, FusionSettings
from biostation.edge.verifier.decision import Origin, Status, TraitResult
from biostation.edge.verifier.policy import Claim, Hearing, decide
from tests.gaussian_scores import gaussian_calibration


@pytest.fixture(params=FusionRule)
def claim(request):
    return Claim("ada", "standard", Activity(target_fmr=1e-3), FusionSettings(rule=request.param), test=True)


def scored(trait, score, quality=1.0, hint=None, people=(60,)):
    result = TraitResult(trait, Status.SCORED, Origin.LIVE, note=hint, score=score, quality=quality)
    return Hearing(result, [gaussian_calibration(people=count) for count in people])


def unscored(trait, status):
    return Hearing(TraitResult(trait, status, Origin.LIVE, note="Speak up."))


def verdict(claim, *hearings):
    decision = decide(claim, hearings)
    assert bool(decision) == (decision.outcome == "accept")
    return decision.outcome, decision.reason


def test_two_good_traits_accept(claim):
    assert verdict(claim, scored("voice", 3.5), scored("gait", 3.5)) == ("accept", "match")


def test_an_impostor_is_referred(claim):
    assert verdict(claim, scored("voice", 0), scored("gait", 0.5)) == ("refer", "no_match")


def test_no_trait_and_one_perfect_trait_are_too_little(claim):
    assert verdict(claim) == verdict(claim, scored("voice", 99)) == ("refer", "too_little_evidence")


def test_one_perfect_trait_cannot_carry_a_doubtful_one(claim):
    assert verdict(claim, scored("voice", 99), scored("gait", 1.4))[0] == "refer"


def test_strong_conflict_refers_even_when_the_sum_would_pass(claim):
    assert verdict(claim, scored("voice", 99), scored("gait", 99), scored("signature", -1)) == ("refer", "conflict")


@pytest.mark.parametrize("status", [Status.REPLAY, Status.SPOOF_SUSPECTED, Status.INVALID_SCORE])
def test_an_alarm_in_one_trait_outweighs_the_rest(claim, status):
    assert verdict(claim, scored("voice", 9), scored("gait", 9), unscored("signature", status)) == ("refer", status)


def test_a_target_beyond_the_calibrations_refers_and_says_why(claim):
    decision = decide(replace(claim, activity=Activity(target_fmr=1e-9)), [scored("voice", 99), scored("gait", 99)])
    assert (decision.outcome, decision.reason) == ("refer", "unsupported_target")
    assert "1e-09" in decision.explanation


def test_a_small_calibration_gives_way_only_where_it_cannot_support_the_target(claim):
    hearings = [scored("voice", 5, people=(9, 60)), scored("gait", 5, people=(9, 60))]
    for target, used in ((0.05, "9 synthetic people"), (1e-3, "60 synthetic people")):
        decision = decide(replace(claim, activity=Activity(target_fmr=target)), hearings)
        assert decision.accepted
        assert decision.traits[0].calibration == used


def test_a_poor_sample_earns_a_retry_with_its_hint(claim):
    decision = decide(claim, [scored("gait", 4), unscored("voice", Status.UNUSABLE)])
    assert (decision.outcome, decision.explanation) == ("retry", "voice: Speak up.")
    assert verdict(claim, scored("gait", 2), scored("voice", 1, quality=0.3, hint="Speak up."))[0] == "retry"


def test_a_poor_sample_earns_no_retry_when_a_good_one_speaks_against(claim):
    assert verdict(claim, scored("gait", 0), unscored("voice", Status.UNUSABLE))[0] == "refer"


def test_a_broken_device_is_the_stations_fault(claim):
    decision = decide(claim, [scored("gait", 4), unscored("voice", Status.DEVICE_FAULT)])
    assert (decision.outcome, decision.station_at_fault) == ("refer", True)


@pytest.mark.parametrize("may_retry", [True, False])
def test_spoiling_a_trait_does_not_hide_a_near_miss_from_the_lock_out(claim, may_retry):
    claim, spoilt = replace(claim, may_retry=may_retry), unscored("signature", Status.UNUSABLE)
    assert decide(claim, [scored("voice", 1.7), scored("gait", 1.7), spoilt]).counts_as_failure
    assert not decide(claim, [scored("voice", 4), spoilt]).counts_as_failure

from dataclasses import replace

import numpy as np
import pytest

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import GazeTrace, Motion
from biostation.edge.modalities.gaze import TRAIT
from biostation.edge.modalities.gaze.challenge import SHORTEST_JUMP, SHORTEST_STOP_S, DotChallenge, check_following
from biostation.simulators.people.gaze import gaze
from tests.edge.modalities.gaze.traces import TEN_SECONDS, part, still, without

MATCHER = TRAIT.matchers[0].shipped()
CHALLENGE = DotChallenge.random(1)
ANSWER = gaze(0, 0, CHALLENGE.position_at)


def test_only_a_seed_repeats_a_challenge():
    assert DotChallenge.random(0) == DotChallenge.random(0)
    assert DotChallenge.random() != DotChallenge.random()


@pytest.mark.parametrize("seed", range(5))
def test_the_dot_stays_on_the_screen_and_can_be_followed(seed):
    challenge = DotChallenge.random(seed)
    places = challenge.position_at(np.linspace(-1, 12, 1000))
    jumps = np.linalg.norm(np.diff(places, axis=0), axis=1)
    assert 0 < places.min() < places.max() < 1
    assert jumps[jumps > 0].min() >= SHORTEST_JUMP
    assert np.diff([0, *challenge.jump_times_s, challenge.duration_s]).min() >= SHORTEST_STOP_S


@pytest.mark.parametrize("delay_s", [-0.5, 0, 0.7, 1.5])
@pytest.mark.parametrize("person", range(5))
def test_a_follower_passes_at_any_delay_in_any_window(person, delay_s):
    trace = gaze(person, 0, lambda time_s: CHALLENGE.position_at(time_s - delay_s) * [0.5, 0.35] + [0.4, 0.1])
    assert MATCHER.extract(CHALLENGE.attach(replace(trace, time_s=trace.time_s + 5000))).quality > 0.5


def test_a_follower_may_look_away_once():
    assert MATCHER.extract(CHALLENGE.attach(without(ANSWER, 3, 4.2))).quality == 1


@pytest.mark.parametrize(
    "trace",
    [
        still(0),
        still(3),
        gaze(0, 0),
        gaze(0, 0, DotChallenge.random(2).position_at),
        gaze(0, 0, lambda time_s: 1 - CHALLENGE.position_at(time_s)),
        gaze(0, 0, lambda time_s: CHALLENGE.position_at(time_s) * [1, 0]),
        gaze(0, 0, lambda time_s: CHALLENGE.position_at(time_s - 3)),
    ],
    ids=["frozen", "photograph", "free viewing", "replay", "opposite", "one axis", "late"],
)
def test_eyes_that_do_not_follow_are_suspected(trace):
    with pytest.raises(SpoofSuspected):
        MATCHER.extract(CHALLENGE.attach(trace))


@pytest.mark.parametrize(
    "trace",
    [
        CHALLENGE.attach(part(ANSWER, slice(0))),
        CHALLENGE.attach(part(ANSWER, slice(200))),
        CHALLENGE.attach(without(ANSWER, 2, 7)),
        replace(ANSWER, target_px=np.ones_like(ANSWER.position_px)),
        replace(ANSWER, target_px=np.full_like(ANSWER.position_px, np.nan)),
        GazeTrace(TEN_SECONDS, np.outer(TEN_SECONDS, [90, 50]), np.outer(TEN_SECONDS, [90, 50])),
    ],
    ids=["empty", "short", "eyes shut", "still dot", "unknown dot", "gliding dot"],
)
def test_too_little_to_tell_gets_another_try(trace):
    with pytest.raises(TryAgain):
        MATCHER.extract(trace)


def test_only_gaze_answers_a_dot():
    with pytest.raises(TypeError):
        CHALLENGE.attach(Motion(np.zeros(1), np.zeros((1, 3))))


def test_real_free_viewing_does_not_pass(real_data):
    paths = sorted(real_data.glob("gaze-identity/*/trial*-long.csv"))
    assert paths
    for seed, path in enumerate(paths):
        with pytest.raises((SpoofSuspected, TryAgain)):
            check_following(DotChallenge.random(seed).attach(TRAIT.read_file(path)))

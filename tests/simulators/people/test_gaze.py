import numpy as np

from biostation.edge.modalities.gaze import TRAIT
from biostation.edge.modalities.gaze.challenge import DotChallenge
from biostation.simulators.people.gaze import gaze

MATCHER = TRAIT.matchers[0].shipped()


def following(person, attempt):
    challenge = DotChallenge.random(10 * person + attempt)
    return challenge.attach(gaze(person, attempt, challenge.position_at))


def test_only_the_same_attempt_repeats():
    np.testing.assert_array_equal(gaze(1, 2).position_px, gaze(1, 2).position_px)
    assert not np.isin(gaze(1, 2).position_px, gaze(1, 3).position_px).any()


def test_people_are_told_apart_with_and_without_the_dot():
    for look in (gaze, following):
        people = [[MATCHER.extract(look(person, attempt)) for attempt in range(6)] for person in range(10)]
        templates = [MATCHER.enrol(attempts[:3]) for attempts in people]
        scores = np.array([[MATCHER.compare(templates, probe) for probe in attempts[3:]] for attempts in people])
        genuine = np.broadcast_to(np.eye(10, dtype=bool)[:, None], scores.shape)
        assert np.percentile(scores[genuine], 10) > -0.8 > np.median(scores[~genuine])

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.samples import Motion
from biostation.edge.modalities.gait import TRAIT
from biostation.simulators.people.gait import gait
from tests.edge.modalities.gait.motions import at_rest, joined, part

PEOPLE = range(10)
PROBE = gait(0, 9)


@pytest.fixture(scope="module", params=TRAIT.matchers, ids=lambda kind: kind.name)
def matcher(request):
    return request.param.shipped()


def enrolled(matcher, person, attempts):
    template = matcher.enrol([matcher.extract(gait(person, attempt)) for attempt in attempts])
    return unpack_arrays(pack_arrays(template))


@pytest.fixture(scope="module")
def templates(matcher):
    return [enrolled(matcher, person, range(2)) for person in PEOPLE]


def test_people_are_most_like_themselves(matcher, templates):
    scores = [matcher.compare(templates, matcher.extract(gait(person, 2))) for person in PEOPLE]
    assert np.mean(np.argmax(scores, axis=1) == PEOPLE) >= 0.9


def test_a_score_does_not_depend_on_other_clients(matcher, templates):
    probe = matcher.extract(PROBE)
    assert matcher.compare(templates[3:4], probe)[0] == matcher.compare(templates, probe)[3]


def resampled(motion, time_s):
    return Motion(time_s, np.column_stack([np.interp(time_s, motion.time_s, a) for a in motion.acceleration_g.T]))


SAME_WALK = {
    "turned": (Motion(PROBE.time_s, Rotation.from_rotvec([2, -1, 0.5]).apply(PROBE.acceleration_g)), 1e-3),
    "other hip": (Motion(PROBE.time_s, PROBE.acceleration_g * [1, -1, 1]), 1e-3),
    "late clock": (Motion(PROBE.time_s + 1.8e9, PROBE.acceleration_g), 0.02),
    "400 Hz": (resampled(PROBE, np.arange(0, 15, 1 / 400)), 0.02),
    "25 Hz": (part(PROBE, slice(None, None, 4)), 0.35),
    "uneven": (part(PROBE, np.random.default_rng(0).random(len(PROBE.time_s)) > 0.2), 0.1),
    "other foot first": (part(PROBE, slice(55, None)), 0.15),
    "amid standing": (joined(at_rest(PROBE, 30), PROBE, at_rest(PROBE, 9)), 0.15),
}


@pytest.mark.parametrize("name", SAME_WALK)
def test_how_a_walk_was_recorded_hardly_changes_its_scores(matcher, templates, name):
    changed, tolerance = SAME_WALK[name]
    before, after = (matcher.compare(templates, matcher.extract(probe)) for probe in (PROBE, changed))
    assert after == pytest.approx(before, abs=tolerance)


def test_impostors_gain_nothing_from_more_enrolled_walks_or_a_short_probe(matcher):
    def mean_score(walks, readings):
        templates = [enrolled(matcher, person, range(walks)) for person in range(5)]
        probes = [matcher.extract(part(gait(person, 0), slice(readings))) for person in range(5, 12)]
        return np.mean([matcher.compare(templates, probe) for probe in probes])

    usual = mean_score(2, None)
    assert max(mean_score(1, None), mean_score(5, None), mean_score(2, 600)) < usual + 0.05


def test_identical_samples_give_a_finite_score(matcher):
    features = matcher.extract(PROBE)
    assert 1.5 < matcher.compare([matcher.enrol([features, features])], features)[0] < 3


def test_a_template_stays_small_however_long_the_walk(matcher):
    assert len(pack_arrays(matcher.enrol([matcher.extract(joined(*[PROBE] * 20))]))) < 26_000

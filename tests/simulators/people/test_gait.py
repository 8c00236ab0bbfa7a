import numpy as np

from biostation.edge.modalities.gait import TRAIT
from biostation.simulators.people.gait import gait


def test_an_attempt_is_repeatable_and_unlike_the_next():
    first, again, second = (gait(3, attempt).acceleration_g for attempt in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.allclose(first, second, atol=0.1)


def test_synthetic_people_score_as_real_ones_do():
    """Real walks part at a score of about 0.85."""
    matcher = TRAIT.matchers[0].shipped()
    walks = [[matcher.extract(gait(person, attempt)) for attempt in range(5)] for person in range(10)]
    templates = [matcher.enrol(attempts[:2]) for attempts in walks]
    for person, attempts in enumerate(walks):
        for probe in attempts[2:]:
            scores = matcher.compare(templates, probe)
            assert 1 < scores[person] < 2.1
            assert np.delete(scores, person).max() < 0.7

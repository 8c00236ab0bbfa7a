"""What the fingerprint tests share."""

from functools import cache

from biostation.edge.modalities.fingerprint import TRAIT
from biostation.simulators.people.fingerprint import fingerprint

MATCHER = TRAIT.matchers[0].shipped()
IMPOSTORS_UNDER, GENUINE_OVER = (
    0.7,
    1.2,
)  # real impostors stay under the one, and most real genuine scores pass the other


@cache
def template(person):
    return MATCHER.enrol([MATCHER.extract(fingerprint(person, 0))])


def scores(sample):
    """Against the first ten synthetic people."""
    return MATCHER.compare([template(person) for person in range(10)], MATCHER.extract(sample))


def assert_recognised(sample, person):
    others = scores(sample).tolist()
    assert others.pop(person) > GENUINE_OVER
    assert max(others) < IMPOSTORS_UNDER

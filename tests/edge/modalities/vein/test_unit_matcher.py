import pytest

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.errors import TryAgain
from biostation.core.samples import UnitAnswer
from biostation.edge.modalities.vein import UnitMatcher, slot_of

MATCHER = UnitMatcher.shipped()
ENROLLED = UnitAnswer("guichet-é", 7, matched=True)


def stored(*answers):
    return unpack_arrays(pack_arrays(MATCHER.enrol([MATCHER.extract(answer) for answer in answers])))


def test_the_template_names_its_unit_and_slot():
    assert slot_of(stored(ENROLLED, ENROLLED)) == ("guichet-é", 7)


@pytest.mark.parametrize(
    ("unit", "slot", "matched", "score"),
    [("guichet-é", 7, True, 1), ("guichet-é", 7, False, 0), ("guichet-é", 8, True, 0), ("guichet", 7, True, 0)],
)
def test_only_a_yes_from_the_same_unit_and_slot_scores(unit, slot, matched, score):
    probe = MATCHER.extract(UnitAnswer(unit, slot, matched))
    assert MATCHER.compare([stored(ENROLLED)], probe).tolist() == [score]


@pytest.mark.parametrize(
    "second", [UnitAnswer("guichet-é", 7, matched=False), UnitAnswer("guichet-é", 8, matched=True)]
)
def test_an_enrolment_needs_one_confirmed_slot(second):
    with pytest.raises(TryAgain, match="one slot"):
        stored(ENROLLED, second)

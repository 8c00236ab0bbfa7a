import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyds import MassFunction

from biostation.edge.fusion.belief import BELIEF_RULES, Probability, conflict, dempster, mass_from

AGREEING = [(0.95, 0, 0.05), (0.9, 0, 0.1)]
DISAGREEING = [(0.8, 0, 0.2), (0, 0.6, 0.4), (0.5, 0, 0.5)]

weight = st.floats(0.01, 1)
masses = st.lists(st.tuples(weight, weight, weight).map(lambda m: np.divide(m, sum(m))), min_size=1, max_size=5)


@pytest.mark.parametrize(
    ("sources", "rule", "fused", "pignistic", "relative"),
    [
        (AGREEING, "dempster", (0.995, 0, 0.005), 0.9975, 0.995025),
        (AGREEING, "yager", (0.995, 0, 0.005), 0.9975, 0.995025),
        (AGREEING, "modified-dempster", (0.997305, 0, 0.002695), 0.998652, 0.997312),
        (DISAGREEING, "dempster", (0.782609, 0.130435, 0.086957), 0.826087, 0.8),
        (DISAGREEING, "modified-dempster", (0.838710, 0.096774, 0.064516), 0.870968, 0.848485),
        (DISAGREEING, "yager", (0.36, 0.06, 0.58), 0.65, 0.594937),
    ],
)
def test_worked_examples_in_every_order(sources, rule, fused, pignistic, relative):
    for order in itertools.permutations(sources):
        mass = BELIEF_RULES[rule](order)
        assert mass == pytest.approx(fused, abs=1e-6)
        assert Probability.PIGNISTIC.sides(mass) == pytest.approx((pignistic, 1 - pignistic), abs=1e-6)
        assert Probability.RELATIVE.sides(mass) == pytest.approx((relative, 1 - relative), abs=1e-6)


@given(masses)
def test_dempster_agrees_with_py_dempster_shafer(sources):
    first, *others = [MassFunction(dict(zip(("g", "i", "gi"), mass, strict=True))) for mass in sources]
    theirs = first.combine_conjunctive(others) if others else first
    unnormalised = first.combine_conjunctive(others, normalization=False) if others else first
    ours = dempster(sources)
    assert ours == pytest.approx([theirs["g"], theirs["i"], theirs["gi"]], abs=1e-9)
    assert Probability.PIGNISTIC.sides(ours)[0] == pytest.approx(theirs.pignistic()["g"], abs=1e-9)
    assert conflict(sources) == pytest.approx(unnormalised[()], abs=1e-9)


@pytest.mark.parametrize("rule", BELIEF_RULES.values())
@given(sources=masses)
def test_a_missing_trait_changes_nothing(rule, sources):
    assert rule([*sources, (0, 0, 1)]) == pytest.approx(rule(sources))


def test_total_conflict_has_no_answer():
    sources = [(1, 0, 0), (0, 1, 0)]
    assert conflict(sources) == 1
    assert np.isnan(dempster(sources)).all()


@given(st.floats(-20, 20))
def test_one_traits_pignistic_probability_is_the_logistic_of_its_log_odds(log_odds):
    genuine, impostor, _ = mass = mass_from(log_odds)
    assert genuine * impostor == 0
    assert Probability.PIGNISTIC.sides(mass)[0] == pytest.approx(1 / (1 + np.exp(-log_odds)), abs=1e-12)


def test_low_quality_moves_mass_to_either():
    assert mass_from(np.log(9), quality=0.5) == pytest.approx((0.4, 0, 0.6))
    assert mass_from(-5, quality=0) == pytest.approx((0, 0, 1))

import numpy as np
import pytest

from biostation.edge.kernels.minutia_descriptors import Queries, describe, packed
from biostation.edge.kernels.minutia_pairing import pairing_evidence
from tests.edge.kernels import minutia_oracles
from tests.edge.kernels.minutia_oracles import random_print


def likeness_of(a, b):
    return Queries(describe(b)).likeness(packed(describe(a)))


@pytest.mark.parametrize("fields_measured", [False, True])
@pytest.mark.parametrize("seed", [3, 4, 5])
def test_evidence_agrees_with_the_oracle(seed, fields_measured):
    a, b = random_print(seed, bend=1, cell=1.05), random_print(3)
    expected = minutia_oracles.pairing_evidence(a, b, likeness_of(a, b), fields_measured)
    assert pairing_evidence(a, b, likeness_of(a, b), fields_measured=fields_measured) == pytest.approx(
        expected, abs=0.02
    )


def test_a_print_bent_by_two_ridges_is_still_told_from_others():
    probe = random_print(6, bend=2)
    own, *others = (
        pairing_evidence(known, probe, likeness_of(known, probe), fields_measured=True)
        for known in map(random_print, range(6, 26))
    )
    assert own > 15 > 8 > max(others)


def test_a_likeness_of_another_shape_is_refused():
    with pytest.raises(ValueError, match="shape"):
        pairing_evidence(random_print(0), random_print(1), np.zeros((30, 31)), fields_measured=True)

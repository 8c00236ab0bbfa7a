import numpy as np
import pytest

from biostation.edge.kernels.minutia_descriptors import PACKED_UNIT, Queries, checked_print, describe, packed
from tests.edge.kernels.minutia_oracles import descriptors, random_print


@pytest.mark.parametrize("cell", [0.8, 1, 1.3])
def test_descriptors_agree_with_the_oracle(cell):
    finger = random_print(1, cell=cell)
    np.testing.assert_allclose(describe(finger), descriptors(finger), atol=1e-3)


def test_packing_rounds_and_saturates():
    values = np.array([[-9, -0.3, 0, 1.7, 9]], np.float32)
    np.testing.assert_allclose(packed(values) * PACKED_UNIT, values.clip(-3.97, 3.97), atol=PACKED_UNIT / 2)


def test_most_minutiae_of_a_bent_print_are_likest_to_themselves():
    likeness = Queries(describe(random_print(2))).likeness(packed(describe(random_print(2, bend=0.5))))
    assert np.mean(likeness.argmax(axis=1) == np.arange(5, 30)) > 0.7


@pytest.mark.parametrize(
    "change",
    [
        {"points": np.full((5, 3), np.nan)},
        {"points": np.zeros((5, 0))},
        {"points": np.zeros((4, 3))},
        {"field": np.zeros((9, 9, 3), np.int8)},
        {"field": np.zeros((9, 9, 4))},
        {"cell": 0},
    ],
)
def test_a_malformed_print_is_refused(change):
    with pytest.raises(ValueError, match="expected"):
        checked_print(*random_print(0)._replace(**change))

import numpy as np
import pytest

from biostation.edge.kernels.mobilenet import Convolution, Dense, neighbourhoods


def windows(values, stride):
    padded = np.pad(values, ((1, 1), (1, 1), (0, 0)))
    rows, columns = (range(0, length, stride) for length in values.shape[:2])
    return np.array([[padded[y : y + 3, x : x + 3] for x in columns] for y in rows])


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("shape", [(12, 10), (7, 9), (1, 1)])
def test_each_layer_agrees_with_the_slow_version(shape, stride):
    random = np.random.default_rng(0)
    picture, mixing, filters = (
        random.standard_normal(each, np.float32) for each in ((*shape, 3), (27, 32), (3, 3, 32))
    )
    bias, slope = random.normal(size=(2, 32))

    def activated(sums):
        return pytest.approx(np.where(sums + bias > 0, 1, slope) * (sums + bias), abs=1e-4)

    values = neighbourhoods(picture, stride)
    np.testing.assert_array_equal(values.ravel(), windows(picture, stride).ravel())
    mixed = Convolution(mixing, bias, slope)(values)
    assert mixed == activated(values @ mixing)
    filtered = Convolution(filters, bias, slope, stride)(mixed)
    assert filtered == activated((windows(mixed, stride) * filters).sum(axis=(2, 3)))


def test_the_dense_layer_agrees_with_a_matrix_product():
    random = np.random.default_rng(0)
    weights, values = random.normal(size=(8, 96)) * np.tile([[0], [1], [1], [0.01]], (2, 1)), random.normal(size=96)
    assert Dense(weights)(values) == pytest.approx(weights @ values, abs=1e-3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Convolution(np.ones((3, 3, 16)), np.ones(16), 0)(np.ones((4, 4, 32), np.float32)),
        lambda: Convolution(np.ones((2, 3, 16)), np.ones(16), 0),
        lambda: Convolution(np.ones((3, 5)), np.ones(5), 0),
        lambda: neighbourhoods(np.full((4, 4, 3), np.inf)),
        lambda: Dense(np.ones((4, 16)))(np.ones(32)),
        lambda: Dense(np.ones((3, 16))),
    ],
)
def test_layers_and_inputs_that_do_not_fit_are_refused(call):
    with pytest.raises(ValueError, match="expected"):
        call()

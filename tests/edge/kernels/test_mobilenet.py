import numpy as np
import pytest

from biostation.edge.kernels.mobilenet import Convolution, Dense, feature_map


def random_layer(random, *shape, stride=1):
    weights, bias, slope = (random.standard_normal(each, np.float32) for each in (shape, shape[-1], shape[-1]))
    return Convolution(weights, bias, slope, stride)


def slow_feature_map(values, layers):
    for number, layer in enumerate(layers):
        padded = np.pad(values, ((1, 1), (1, 1), (0, 0)))
        rows, columns = (range(0, length, layer.stride) for length in values.shape[:2])
        windows = np.array([[padded[y : y + 3, x : x + 3] for x in columns] for y in rows])
        if number == 0:
            sums = windows.reshape(len(rows), len(columns), 27) @ layer.weights
        else:
            sums = (windows * layer.weights).sum(axis=(2, 3)) if layer.weights.ndim == 3 else values @ layer.weights
        values = np.where(sums + layer.bias > 0, 1, layer.slope) * (sums + layer.bias)
    return values


@pytest.mark.parametrize("shape", [(12, 10, 3), (7, 9, 3), (1, 1, 3)])
def test_the_feature_map_agrees_with_the_slow_version(shape):
    random = np.random.default_rng(0)
    layers = [
        random_layer(random, 27, 5),
        random_layer(random, 3, 3, 5),
        random_layer(random, 5, 37),
        random_layer(random, 3, 3, 37, stride=2),
    ]
    picture = random.normal(size=shape)
    assert feature_map(picture, layers) == pytest.approx(slow_feature_map(picture, layers), rel=1e-3, abs=1e-3)


def test_the_dense_layer_agrees_with_a_matrix_product():
    random = np.random.default_rng(0)
    weights, values = random.normal(size=(4, 101)) * [[0], [1], [1], [0.01]], random.normal(size=101)
    assert Dense(weights)(values) == pytest.approx(weights @ values, abs=1e-3)


def test_layers_and_inputs_that_do_not_fit_are_refused():
    random = np.random.default_rng(0)
    with pytest.raises(ValueError, match="6 channels"):
        feature_map(np.ones((4, 4, 3)), [random_layer(random, 27, 5), random_layer(random, 3, 3, 6)])
    with pytest.raises(ValueError, match="shape"):
        random_layer(random, 2, 3, 6)
    with pytest.raises(ValueError, match="finite"):
        feature_map(np.full((4, 4, 3), np.inf), [])
    with pytest.raises(ValueError, match="shape"):
        Dense(np.ones((2, 3)))(np.ones(4))

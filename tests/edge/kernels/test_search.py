import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.edge.kernels.search import VectorIndex

SHAPES = {
    "normal": lambda random, shape: random.normal(size=shape),
    "heavy tails": lambda random, shape: random.standard_cauchy(size=shape),
    "one cluster": lambda random, shape: 1 + 1e-2 * random.normal(size=shape),
    "mostly zero": lambda random, shape: random.normal(size=shape) * (random.random(shape) < 0.05),
}


@given(st.integers(0, 999), st.integers(1, 700), st.integers(1, 800), st.integers(1, 20), st.sampled_from(list(SHAPES)))
def test_the_search_is_exact(seed, rows, size, count, shape):
    query, *vectors = SHAPES[shape](np.random.default_rng(seed), (rows + 1, size)).astype(np.float32)
    exact = np.array(vectors, float) @ query
    found, scores = VectorIndex(vectors).nearest(query, count)
    tolerance = 1e-5 * (np.abs(vectors) @ np.abs(query)).max()
    assert len(set(found)) == min(count, rows)
    np.testing.assert_allclose(exact[found], np.sort(exact)[::-1][:count], rtol=0, atol=tolerance)
    np.testing.assert_allclose(scores, exact[found], rtol=0, atol=tolerance)


def test_of_equal_vectors_the_earlier_comes_first():
    assert VectorIndex([[0, 1], [1, 0], [1, 0], [1, 0]]).nearest([1, 0], 2)[0].tolist() == [1, 2]


@pytest.mark.parametrize("query", [[1, np.nan], [1, 2, 3]])
def test_a_bad_query_is_refused(query):
    with pytest.raises(ValueError, match="expected"):
        VectorIndex([[0, 1]]).nearest(query, 1)

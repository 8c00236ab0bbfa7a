import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.edge.kernels.dtw import dtw_distances, warping_path

lengths = st.integers(1, 50)
seeds = st.integers(0, 2**32 - 1)


def slow_cost(a, b, band=np.inf, penalty=0.0):
    n, m = len(a), len(b)
    table = np.full((n + 1, m + 1), np.inf)
    table[0, 0] = 0
    for i in range(n):
        for j in range(m):
            if i - j <= band + max(0, n - m) and j - i <= band + max(0, m - n):
                cheapest = min(table[i, j], table[i, j + 1] + penalty, table[i + 1, j] + penalty)
                table[i + 1, j + 1] = ((a[i] - b[j]) ** 2).sum() + cheapest
    return table[n, m]


@given(lengths, st.lists(lengths, min_size=1, max_size=3), st.integers(1, 9), st.none() | st.integers(0, 40), seeds)
def test_distances_agree_with_the_oracle(steps, reference_steps, channels, band, seed):
    random = np.random.default_rng(seed)
    probe, *references = (random.normal(size=(count, channels)) for count in (steps, *reference_steps))
    expected = [slow_cost(probe, other, np.inf if band is None else band) ** 0.5 for other in references]
    np.testing.assert_allclose(dtw_distances(probe, references, band), expected, rtol=1e-4, atol=1e-6)


@given(lengths, lengths, st.integers(16, 40), st.none() | st.integers(0, 20), seeds)
def test_many_references_of_one_length_get_the_distances_that_each_gets_alone(steps, their_steps, count, band, seed):
    random = np.random.default_rng(seed)
    probe, references = random.normal(size=(steps, 3)), random.normal(size=(count, their_steps, 3))
    alone = [dtw_distances(probe, [reference], band)[0] for reference in references]
    np.testing.assert_allclose(dtw_distances(probe, references, band), alone, rtol=1e-5)


@pytest.mark.parametrize("band", range(6))
@pytest.mark.parametrize("steps", [40, 41])
def test_a_band_allows_a_shift_of_its_own_width_and_no_more(band, steps):
    def pulse(at):
        return np.eye(steps)[at][:, None]

    shifted = np.array([pulse(20 + shift) for shift in (-band - 1, -band, band, band + 1)])
    assert (dtw_distances(pulse(20), shifted, band) == 0).tolist() == [False, True, True, False]


@given(lengths, lengths, st.sampled_from([0.0, 0.5, 20.0]), seeds)
def test_the_path_is_unbroken_and_the_cheapest(n, m, penalty, seed):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(n, 3)), random.normal(size=(m, 3))
    i, j = warping_path(a, b, penalty)
    moves = list(zip(np.diff(i), np.diff(j), strict=True))
    assert (i[0], j[0], i[-1], j[-1]) == (0, 0, n - 1, m - 1)
    assert set(moves) <= {(0, 1), (1, 0), (1, 1)}
    cost = ((a[i] - b[j]) ** 2).sum() + penalty * (len(moves) - moves.count((1, 1)))
    assert cost == pytest.approx(slow_cost(a, b, penalty=penalty), rel=1e-4)


@pytest.mark.parametrize("bad", [np.ones((0, 2)), np.ones((4, 3)), np.ones(4), [[0, np.nan]], [[np.inf, 0]]])
def test_bad_series_are_refused_on_either_side(bad):
    good = np.ones((4, 2))
    for first, second in ((good, bad), (bad, good)):
        with pytest.raises(ValueError, match="expected"):
            dtw_distances(first, [second])
        with pytest.raises(ValueError, match="expected"):
            warping_path(first, second)


@pytest.mark.parametrize(
    "call",
    [
        lambda series: dtw_distances(series, []),
        lambda series: dtw_distances(series, [series], band=-1),
        lambda series: warping_path(series, series, penalty=np.nan),
        lambda series: warping_path(series, 1e30 * series),
    ],
)
def test_bad_settings_and_overflow_are_refused(call):
    with pytest.raises(ValueError, match="expected"):
        call(np.ones((4, 2)))

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biostation.edge.fusion.curve import Curve
from biostation.edge.fusion.error_rates import det_curve, equal_error

SCORES = st.lists(st.floats() | st.floats(-3, 3) | st.integers(0, 5).map(float), min_size=1, max_size=40)


def assert_like_the_sorted_scores(genuine, impostor):
    det, sorted_way = det_curve(genuine, impostor), Curve.of(genuine, impostor)
    error, place = det.equal_error, sorted_way.equal_error_place
    gap = abs(error.false_matches / len(impostor) - error.false_non_matches / len(genuine))
    assert gap == pytest.approx(abs(sorted_way.fmr - sorted_way.fnmr)[place], abs=1e-12)
    assert error.false_matches == (impostor >= np.float64(error.threshold)).sum()
    assert len(genuine) - error.false_non_matches == (genuine >= np.float64(error.threshold)).sum()
    at_the_same = Curve.of(genuine, impostor, det.thresholds)
    np.testing.assert_allclose([det.fmr, det.fnmr], [at_the_same.fmr[:-1], at_the_same.fnmr[:-1]], atol=1e-12)


@settings(max_examples=300)
@given(SCORES, SCORES)
def test_counting_agrees_with_sorting_on_any_scores(genuine, impostor):
    assert_like_the_sorted_scores(np.array(genuine), np.array(impostor))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("offset", "decimals"), [(0, 9), (1e6, 9), (0, 0)])
def test_counting_agrees_with_sorting_on_many_scores(dtype, offset, decimals):
    random = np.random.default_rng(0)
    sides = random.standard_t(2, 5000) + 3, random.standard_t(2, 50_000)
    assert_like_the_sorted_scores(*((side.round(decimals) + offset).astype(dtype) for side in sides))


def test_counts_at_the_crossing():
    error = equal_error([2.0, 4, 5, 6], [0.0, 1, 1.5, 3])
    assert (error.rate, error.threshold, error.false_matches, error.false_non_matches) == (0.25, 3, 1, 1)


def test_an_unusable_probe_is_refused_at_every_threshold():
    error = equal_error([np.nan, 5, 6, 7], [np.nan, np.nan, np.nan, 1])
    assert (error.false_non_matches, error.rate) == (1, 0.25)


def test_published_rates_of_bssr1(real_data):
    matrices = np.load(real_data / "scores-bssr1" / "bssr1-set1.npz")
    for name, percent in {"face_c": 4.45, "face_g": 5.80, "finger_left": 8.51, "finger_right": 5.04}.items():
        own = np.eye(517, dtype=bool)
        assert 100 * equal_error(matrices[name][own], matrices[name][~own]).rate == pytest.approx(percent, abs=0.006)

import numpy as np
import pytest

from biostation.edge.fusion.error_rates import equal_error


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

"""The short form of `python -m benchmarks.alignment`."""

import pytest

from benchmarks.alignment import CLOCKED, CLOCKLESS, MOST_ERROR_S, errors_s, p99_s


@pytest.mark.parametrize("device", [*CLOCKED, *CLOCKLESS])
def test_once_the_fit_has_settled_readings_keep_their_time_across_a_counters_wrap(device):
    errors = errors_s(device(360), skew_ppm=200)
    assert p99_s(errors[len(errors) // 2 :]) < MOST_ERROR_S

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.accuracy.gaze import results
from benchmarks.result import equal_error_of
from biostation.core.errors import TryAgain
from biostation.core.samples import GazeTrace
from biostation.edge.modalities.gaze import TRAIT
from biostation.edge.modalities.gaze.saccades import MOST_SACCADES
from biostation.simulators.people.gaze import gaze
from tests.edge.modalities.gaze.traces import TEN_SECONDS, part, still

MATCHER = TRAIT.matchers[0].shipped()
TRACE = gaze(0, 9)


def scores(probe, samples=3, change=lambda trace: trace):
    people = [[MATCHER.extract(change(gaze(person, attempt))) for attempt in range(samples)] for person in range(6)]
    return MATCHER.compare([MATCHER.enrol(features) for features in people], MATCHER.extract(change(probe)))


def test_the_place_on_the_screen_tells_nothing():
    np.testing.assert_allclose(scores(GazeTrace(TRACE.time_s + 99, TRACE.position_px + 300)), scores(TRACE), atol=1e-3)


def test_the_screens_scale_cancels():
    scaled = scores(TRACE, change=lambda trace: GazeTrace(trace.time_s, trace.position_px / 512))
    np.testing.assert_allclose(scaled, scores(TRACE), atol=1e-3)


def test_more_enrolled_samples_do_not_help_impostors():
    few, many = (np.mean([scores(gaze(person, 0), samples) for person in range(6, 10)]) for samples in (2, 8))
    assert many < few + 0.1


def test_identical_samples_enrol():
    features = MATCHER.extract(TRACE)
    assert np.isfinite(MATCHER.compare([MATCHER.enrol([features] * count) for count in (1, 3)], features)).all()


def test_a_large_enrolment_is_thinned_and_scores_alike():
    features = [MATCHER.extract(gaze(0, attempt)) for attempt in range(20, 50)]
    usual, large = MATCHER.enrol(features[:5]), MATCHER.enrol(features)
    assert len(usual["saccades"]) < len(large["saccades"]) == MOST_SACCADES
    assert np.ptp(MATCHER.compare([usual, large], MATCHER.extract(TRACE))) < 0.2


def test_a_short_trace_counts_for_less_and_scores_no_higher():
    short = part(TRACE, slice(150))
    features = MATCHER.extract(short)
    assert features.quality < MATCHER.extract(TRACE).quality == 1
    assert features.hint
    assert -4 < scores(short).mean() < scores(TRACE).mean() + 0.3


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        (part(TRACE, slice(0)), "hardly seen"),
        (part(TRACE, slice(1)), "hardly seen"),
        (part(TRACE, slice(40)), "too few saccades"),
        (still(0), "noise"),
        (still(200), "noise"),
        (GazeTrace(TEN_SECONDS, np.random.default_rng(0).standard_t(2, (600, 2))), "noise"),
        (GazeTrace(TEN_SECONDS, 300 * np.sin(np.outer(TEN_SECONDS, [2, 3]))), "too few saccades"),
        (GazeTrace(TRACE.time_s, TRACE.position_px * np.nan), "impossible"),
        (GazeTrace(TRACE.time_s, TRACE.position_px * 1e30), "impossible"),
        (GazeTrace(TRACE.time_s[::-1], TRACE.position_px), "impossible"),
        (GazeTrace(TRACE.time_s * 10, TRACE.position_px), "readings a second"),
        (GazeTrace(TRACE.time_s / 1000, TRACE.position_px), "readings a second"),
        (GazeTrace(TRACE.time_s * 1000, TRACE.position_px), "longer than"),
    ],
)
def test_an_unusable_trace_gets_a_hint(trace, cause):
    with pytest.raises(TryAgain, match=cause):
        MATCHER.extract(trace)


@given(
    st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3), st.integers(1, 30)), min_size=8, max_size=40),
    st.sampled_from([30, 60, 500]),
    st.sampled_from([1e-60, 1, 1e6]),
)
def test_noiseless_steps_never_give_nan(stops, rate_hz, scale):
    position_px = scale * np.repeat(np.array(stops, dtype=float)[:, :2], [stop[2] for stop in stops], axis=0)
    with suppress(TryAgain), np.errstate(divide="raise", invalid="raise", over="raise"):
        features = MATCHER.extract(GazeTrace(np.arange(len(position_px)) / rate_hz, position_px))
        assert np.isfinite(MATCHER.compare([MATCHER.enrol([features])], features)).all()


def test_real_people_are_told_apart(real_data):
    (result,) = results(real_data)
    assert equal_error_of(result.held_out).rate <= result.first_step

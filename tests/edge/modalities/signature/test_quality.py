from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import TryAgain
from biostation.core.samples import Motion, PenTrace
from biostation.edge.modalities.signature.features import motion_features, trace_features
from biostation.edge.modalities.signature.writing import part
from biostation.simulators.people.pen_motion import pen_motion
from biostation.simulators.people.signature import signature

GOOD = signature(0, 0)
MOVING = pen_motion(GOOD, 0)
NOISE = np.random.default_rng(0).normal(size=(300, 3))


def drawn(position):
    return PenTrace(np.arange(len(position)) / 100, position, None, np.zeros(len(position), int))


def sensed(acceleration_g, rotation_dps):
    return Motion(np.arange(len(rotation_dps)) / 100, np.add(acceleration_g, (0, 0, 1)), rotation_dps)


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        (part(GOOD, slice(0)), "did not move"),
        (part(GOOD, slice(1)), "did not move"),
        (drawn(np.ones((200, 2))), "did not move"),
        (part(GOOD, slice(2)), "too short"),
        (part(GOOD, slice(20)), "too short"),
        (drawn(np.outer(np.sin(np.arange(200) / 9), [3, 1])), "along a line"),
        (drawn(NOISE[:, :2]), "noise"),
        (drawn(NOISE[:, :2].cumsum(axis=0)), "noise"),
        (drawn(np.zeros((300_000, 2))), "more than 200,000"),
        (replace(GOOD, time_s=GOOD.time_s * 1e6), "over 30 s"),
        (part(GOOD, slice(None, None, 8)), "under 20 readings"),
        (replace(GOOD, time_s=GOOD.time_s[::-1]), "damaged"),
        (replace(GOOD, position=GOOD.position * 1e300), "damaged"),
        (replace(GOOD, pressure=GOOD.pressure * np.nan), "damaged"),
    ],
)
def test_unusable_traces_are_refused(trace, cause):
    with pytest.raises(TryAgain, match=cause):
        trace_features(trace)


@pytest.mark.parametrize(
    ("motion", "cause"),
    [
        (part(MOVING, slice(0)), "did not move"),
        (part(MOVING, slice(1)), "did not move"),
        (sensed(0.003 * NOISE, 0.2 * NOISE + 4), "did not move"),
        (sensed(NOISE, 90 * NOISE), "noise"),
        (replace(MOVING, rotation_dps=0 * MOVING.rotation_dps), "along a line"),
        (replace(MOVING, rotation_dps=None), "gx_dps, gy_dps and gz_dps .degrees a second"),
    ],
)
def test_unusable_motion_is_refused(motion, cause):
    with pytest.raises(TryAgain, match=cause):
        motion_features(motion)


@pytest.mark.parametrize(("readings", "hint"), [(slice(45), "full name"), (slice(None, None, 3), "connection")])
def test_a_brief_or_sparse_trace_counts_for_less(readings, hint):
    features = trace_features(part(GOOD, readings))
    assert 0.5 < features.quality < 1
    assert hint in features.hint


@given(st.integers(0, 120), st.floats(-300, 12), st.floats(-3, 1), st.integers(1, 200), st.booleans())
def test_any_fragment_gives_finite_features_or_a_hint(count, size_exponent, pace_exponent, stroke_points, spike):
    trace = part(GOOD, slice(count))
    pressure = (np.arange(count) == 0) * 1.0 if spike else trace.pressure
    trace = PenTrace(
        trace.time_s * 10**pace_exponent,
        trace.position * 10**size_exponent,
        pressure,
        np.arange(count) // stroke_points,
    )
    try:
        arrays = trace_features(trace).arrays
    except TryAgain:
        return
    assert all(np.isfinite(array.astype(np.float16)).all() for array in arrays.values())

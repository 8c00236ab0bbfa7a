import numpy as np
import pytest

from benchmarks.accuracy.gaze import kappa, saccade_tables
from biostation.core.samples import GazeTrace
from biostation.edge.modalities.gaze.events import Label, detect_events
from tests.edge.modalities.gaze.traces import without

STARTS_S = np.array([0.5, 1.0, 1.5, 2.0])
FLIGHT_S = 0.04


def staircase(rate_hz, wobble_px=0):
    time_s = np.arange(2.5 * rate_hz) / rate_hz
    progress = (time_s[:, None] - STARTS_S) / FLIGHT_S
    wobble = wobble_px * np.sin(2 * np.pi * np.clip(progress - 1, 0, 1))
    position_px = (100 * (1 - np.cos(np.pi * np.clip(progress, 0, 1))) - wobble) @ [[1, 0], [0, 1], [-1, 0], [1, -1]]
    return GazeTrace(time_s, position_px + np.random.default_rng(0).normal(0, 0.3, position_px.shape))


@pytest.mark.parametrize("rate_hz", [60, 150, 500, 1000])
def test_saccades_are_found_at_any_rate(rate_hz):
    trace = staircase(rate_hz)
    events = detect_events(trace)
    expected_s = np.column_stack([STARTS_S, STARTS_S + FLIGHT_S])
    np.testing.assert_allclose(trace.time_s[events.saccades], expected_s, atol=1 / rate_hz + 0.004)
    assert (events.labels == Label.SACCADE).sum() == (np.diff(events.saccades) + 1).sum()
    assert (events.labels == Label.FIXATION).mean() > 0.85


def test_labels_do_not_depend_on_units_or_origins():
    trace = staircase(500)
    other = GazeTrace(trace.time_s + 1e6, trace.position_px / 1024 + 3)
    np.testing.assert_array_equal(detect_events(other).labels, detect_events(trace).labels)


def test_the_wobble_after_a_saccade_is_no_new_saccade():
    trace = staircase(500, wobble_px=15)
    events = detect_events(trace)
    assert len(events.saccades) == len(STARTS_S)
    assert (events.labels[np.searchsorted(trace.time_s, STARTS_S + 1.5 * FLIGHT_S)] == Label.OSCILLATION).all()


def test_spikes_and_eyelids_are_no_saccades():
    trace = staircase(500)
    trace.position_px[100] += 5000
    trace.position_px[:, 1] += np.interp(trace.time_s, [0.68, 0.7, 0.8, 0.82], [0, 300, 300, 0])
    trace = without(trace, 0.7, 0.8)
    events = detect_events(trace)
    assert len(events.saccades) == len(STARTS_S)
    assert events.labels[np.searchsorted(trace.time_s, 0.69)] == Label.ARTEFACT


def test_kappa_of_a_known_table():
    assert kappa(np.array([[[20, 5], [10, 15]]])) == pytest.approx(0.4)


def test_saccade_labels_agree_with_both_coders_on_held_out_people(real_data):
    assert min(kappa(tables) for tables in saccade_tables(real_data, None)) >= 0.8

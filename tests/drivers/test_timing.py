import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.drivers import timing
from biostation.drivers.timing import ClockFit, Counter, Gaps, SampleClock, lower_hull


def radio(taken_s):
    """Slices of readings and their arrivals: every 30 to 45 ms, and now and then after a stall."""
    random = np.random.default_rng(0)
    gaps_s = random.uniform(0.03, 0.045, len(taken_s)) + 0.6 * (random.random(len(taken_s)) < 0.01)
    sent = 0
    for arrival_s in taken_s[0] + np.cumsum(gaps_s):
        if (ready := np.searchsorted(taken_s, arrival_s - 0.002)) > sent:
            yield slice(sent, ready), arrival_s
            sent = ready


@given(st.lists(st.integers(-100, 127), min_size=1), st.integers(0, 255))
def test_a_counter_is_unwrapped(steps, first):
    values, counter = np.cumsum([first, *steps]), Counter(256)
    assert [counter.unwrap(value % 256) for value in values] == list(values)


def test_skipped_sequence_numbers_are_counted_across_the_wrap():
    counter = Counter(256)
    assert [counter.missed_before(count) for count in (250, 251, 255, 0, 3)] == [0, 0, 3, 0, 2]


def test_a_repeated_or_overtaken_sequence_number_is_stale():
    counter = Counter(256)
    counter.missed_before(1)
    assert [counter.is_stale(count) for count in (1, 0, 255, 2, 200)] == [True, True, True, False, False]


@pytest.mark.parametrize("skew", [0, 100e-6, -0.01, 0.01])
def test_the_fit_sees_through_batching_and_skew(skew):
    device_s = 7000 + np.arange(9000) / 100
    taken_s = 300 + (device_s - 7000) * (1 + skew)
    fit = ClockFit()
    fitted_s = np.concatenate([fit.station_times(device_s[batch], arrival_s) for batch, arrival_s in radio(taken_s)])
    assert (np.diff(fitted_s) > 0).all()
    assert abs(fitted_s - taken_s)[1000:].max() < 0.005
    assert fit.skew == pytest.approx(skew, abs=20e-6)


def test_gaps_are_counted_across_calls():
    gaps = Gaps(100)
    assert [gaps.lost(stamps_s, 1.5) for stamps_s in ([7.0, 7.01], [7.04, 7.054], [7.07, 7.1])] == [0, 2, 3]


def test_few_and_many_readings_are_timed_to_the_same_bits(monkeypatch):
    device_s = 7000 + np.arange(3000) / 100
    taken_s, fitted = 300 + (device_s - 7000) * 0.99, []
    for few in (0, len(device_s)):
        monkeypatch.setattr(timing, "FEW_READINGS", few)
        fit = ClockFit()
        fitted.append([fit.station_times(device_s[batch], arrival_s).tobytes() for batch, arrival_s in radio(taken_s)])
    assert fitted[0] == fitted[1]


@pytest.mark.parametrize("pauses_s", [[0.4], [0.4, 3, 40], [0.4] * 50 + [1000]])
def test_the_mended_hull_is_that_of_the_remembered_arrivals(pauses_s):
    random, fit = np.random.default_rng(0), ClockFit()
    for device_s in np.cumsum(random.choice(pauses_s, 2000)):
        fit.station_times(np.array([device_s]), device_s + random.uniform(0, 0.02))
        assert fit._corners == lower_hull(list(fit._quickest)[:-1])


def test_a_fast_replay_is_not_dated_before_it_began():
    fit = ClockFit()
    fit.station_times(np.array([0.0]), 100)
    assert fit.station_times(np.arange(1, 900) / 100, 100.02)[0] > 100
    assert fit.station_times(np.arange(900, 1800) / 100, 100.03)[0] > 100.02


def test_a_fast_replay_after_an_idle_spell_is_not_dated_back():
    fit = ClockFit()
    fit.station_times(np.array([0.0, 3.0]), 100)
    assert fit.station_times(np.array([15.0, 18.0]), 111)[0] > 110.9


def test_drift_while_a_pen_lies_idle_does_not_date_its_next_stroke_back():
    fit = ClockFit()
    fit.station_times(np.array([0.0]), 100)
    assert fit.station_times(np.array([86_400.0]), 86_509)[0] == pytest.approx(86_509, abs=0.001)


@pytest.mark.parametrize("skew", [0, -0.01, 0.01])
@pytest.mark.parametrize("missing", [0, 40, 300])
def test_a_stream_without_a_counter_tells_loss_from_delay(missing, skew):
    taken_s = np.delete(300 + np.arange(3000) / 100 * (1 + skew), slice(1500, 1500 + missing))
    clock = SampleClock(100)
    stamped = [clock.stamp(len(taken_s[batch]), arrival_s) for batch, arrival_s in radio(taken_s)]
    assert sum(lost for _, _, lost in stamped) == pytest.approx(missing, rel=0.05)
    assert stamped[-1][1][-1] == pytest.approx(taken_s[-1], abs=0.02)


@pytest.mark.parametrize("step_s", [0.08, -0.08])
def test_the_fit_follows_a_lasting_change_of_the_links_delay(step_s):
    device_s = np.arange(9000) / 100
    taken_s = 300 + device_s + step_s * (device_s > 60)
    fit = ClockFit()
    batches = radio(np.maximum.accumulate(taken_s))
    fitted_s = np.concatenate([fit.station_times(device_s[batch], arrival_s) for batch, arrival_s in batches])
    assert abs(fitted_s - taken_s)[7500:].max() < 0.005

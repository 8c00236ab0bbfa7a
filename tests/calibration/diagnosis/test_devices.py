"""Streams that are made to order, as a loaded computer would deliver them."""

import numpy as np
import pytest

from biostation.calibration.diagnosis.devices import device_findings
from biostation.calibration.diagnosis.figures import Note, figures_of
from biostation.calibration.diagnosis.survey import DeviceSurvey, Load
from biostation.core.settings.checks import CheckSettings
from biostation.edge.station.health import DeviceHealth


def notes_of(clock_rate=1.0, mean_delay_s=0.001, seed=0, level=-70.0):
    """Five seconds at 100 Hz. What is delayed holds up all that follows it."""
    taken_s = np.arange(500) / 100
    delay_s = np.random.default_rng(seed).exponential(mean_delay_s, 500)
    arrival_s = np.maximum.accumulate(taken_s / clock_rate + delay_s)
    return [Note(arrival, taken, 1, 0, level, 0.0) for arrival, taken in zip(arrival_s, taken_s, strict=True)]


def raised(notes, load=None, state="ready", **more):
    health = DeviceHealth(device="it", driver="microphone", trait="voice", state=state)
    figures = tuple(map(figures_of, (notes, notes[:250], notes[250:]))) if notes else ()
    device = DeviceSurvey(health=health, origin="live", device_model="it", usual_rate_hz=100, figures=figures, **more)
    return [each.check for each in device_findings(device, load or Load(), CheckSettings()) if each.raised]


@pytest.mark.parametrize("seed", range(5))
def test_drift_is_measured_under_the_delays(seed):
    assert figures_of(notes_of(1.004, 0.01, seed)).drift_share == pytest.approx(0.004, abs=0.001)


def test_delays_are_the_devices_fault_only_if_the_computer_was_prompt():
    late = notes_of(mean_delay_s=0.1)
    assert raised(late) == ["jitter"]
    assert raised(late, Load(lateness_s=0.2)) == raised(late, Load(busy_share=1)) == []


def test_one_hiccup_raises_nothing():
    notes = notes_of()
    assert raised([*notes[:100], notes[150]._replace(lost=50), *notes[151:]]) == []


def test_a_muted_microphone_is_told_from_a_quiet_room():
    assert raised(notes_of(level=-90.0)) == []
    assert raised(notes_of(level=-150.0)) == ["frozen signal"]


def test_a_telephone_headset_is_found_though_it_is_resampled():
    assert raised(notes_of(), native_rate_hz=8000) == ["native rate"]


def test_a_sleeping_device_is_unchecked_and_a_lent_one_is_no_fault():
    assert raised([], state="asleep") == ["presence"]
    assert raised([], state="lent") == []

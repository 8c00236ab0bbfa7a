import math
from contextlib import contextmanager

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import PenTrace
from biostation.drivers import make_driver
from biostation.drivers.neo.messages import Event
from biostation.simulators.neo.pen import NeoPenSimulator
from biostation.simulators.neo.writing import Quirk
from tests.drivers.cases.neo_pen import check, loops
from tests.drivers.contract import joined, play, read_until


@contextmanager
def pen(quirks=Quirk.NONE):
    with NeoPenSimulator(math.inf, quirks) as simulator, make_driver("neo-pen", simulator.settings) as driver:
        yield simulator, driver


@pytest.mark.parametrize("quirk", [quirk for quirk in Quirk if quirk is not Quirk.UNREADABLE_DOTS])
def test_a_quirk_costs_no_point(quirk):
    with pen(quirk) as (simulator, driver):
        chunks = play(simulator, driver, loops())
    check(loops(), [chunk.sample for chunk in chunks], timed=quirk not in Quirk.INVALID_CLOCK | Quirk.NO_DOWN)
    assert sum(chunk.lost for chunk in chunks) == 0


@pytest.mark.parametrize("form", [Quirk.NONE, Quirk.OLD_EVENTS])
def test_unreadable_dots_are_lost_but_their_time_counts(form):
    with pen(Quirk.UNREADABLE_DOTS | form) as (simulator, driver):
        chunks = play(simulator, driver, loops())
    assert sum(chunk.lost for chunk in chunks) == 33
    assert np.ptp(joined([chunk.sample for chunk in chunks]).time_s) == pytest.approx(np.ptp(loops().time_s), abs=0.002)


def test_without_counts_the_lift_shows_a_loss():
    with pen(Quirk.OLD_EVENTS) as (simulator, driver):
        simulator.drop_packets(20, after=10)
        (lossy,) = [chunk for chunk in play(simulator, driver, loops()) if chunk.lost]
    assert 20 <= lossy.lost <= 26 and not lossy.lost_is_exact


def test_a_slow_recording_without_pressure_keeps_its_duration():
    slow = PenTrace(np.array([0, 0.9, 1]), np.array([[0.0, 0], [1, 1], [2, 0]]), None, np.zeros(3, int))
    with pen() as (simulator, driver):
        assert np.ptp(joined([chunk.sample for chunk in play(simulator, driver, slow)]).time_s) == pytest.approx(1)


def test_model_battery_and_switching_off():
    with pen() as (simulator, driver):
        assert (driver.device_model, driver.battery_percent, simulator.keeps_strokes) == ("Neo NWP-F30", 80, False)
        simulator.announce(Event.LOW_BATTERY, 9)
        driver.catch_up()
        assert driver.battery_percent == 9
        simulator.announce(Event.POWER_OFF, 0)
        with pytest.raises(DeviceError, match="switched itself off"):
            read_until(driver, len)


def test_the_right_password_unlocks_and_stays_out_of_the_repr():
    with NeoPenSimulator(math.inf, password="4711") as simulator:
        driver = make_driver("neo-pen", {**simulator.settings, "password": "4711"})
        with driver:
            assert play(simulator, driver, loops())
    assert "4711" not in repr(driver.settings)


@pytest.mark.parametrize(("password", "tries_used"), [(None, 0), ("0000", 5)])
def test_reconnecting_never_uses_up_a_locked_pens_tries(password, tries_used):
    with NeoPenSimulator(password="4711") as simulator:
        for _ in range(12):
            with pytest.raises(DeviceError) as raised:
                make_driver("neo-pen", {**simulator.settings, "password": password}).open()
            assert raised.value.fault is Fault.FORBIDDEN
    assert simulator.tries_used == tries_used

import numpy as np
import pytest

from biostation.core.samples import Motion
from biostation.drivers import make_driver, tap
from biostation.drivers.tap import Facts, Tap, Traffic, Way
from biostation.simulators import SIMULATORS
from tests.drivers.contract import read_until


def heard(data):
    return Traffic(0, Way.RECEIVED, "", (data,))


def greeted_tap():
    made = Tap()
    made.begin_greeting()
    made.put(heard(b"hello"))
    made.put(Facts("unit"))
    return made


def test_until_someone_takes_from_it_a_tap_keeps_only_the_greeting():
    made = greeted_tap()
    made.put(heard(b"the client before"))
    hello, facts, missed = made.take()
    assert (hello.packets, facts, missed.way) == ((b"hello",), Facts("unit"), Way.MISSED)


def test_a_full_tap_says_what_it_missed(monkeypatch):
    monkeypatch.setattr(tap, "MOST_WAITING_BYTES", 1000)
    made = greeted_tap()
    made.take()
    for _ in range(3):
        made.put(heard(bytes(600)))
    assert [event.way for event in made.take()] == [Way.RECEIVED, Way.RECEIVED, Way.MISSED]


def test_a_tap_that_nobody_takes_from_any_more_switches_off(monkeypatch):
    made = greeted_tap()
    made.take()
    monkeypatch.setattr(tap, "LAPSE_S", -1)
    made.put(heard(b"the client after"))
    assert heard(b"the client after") not in made.take()


class Doubling:
    def apply(self, sample):
        return Motion(sample.time_s, 2 * sample.acceleration_g)

    def to_json(self):
        return "2"


@pytest.mark.parametrize("label", [None, "hip-7"])
def test_the_correction_is_chosen_by_model_and_serial_number_and_the_raw_readings_are_kept(label):
    asked = []

    def corrections(*identity):
        asked.append(identity)
        return Doubling()

    with (
        SIMULATORS["witmotion-ble"]() as simulator,
        make_driver("witmotion-ble", simulator.settings, label=label, corrections=corrections) as driver,
    ):
        (chunk,) = read_until(driver, len)
        assert asked == [("WitMotion", label or simulator.settings["address"].upper())]
    assert np.array_equal(chunk.sample.acceleration_g, 2 * chunk.raw.acceleration_g)
    assert len(chunk[:0].raw.time_s) == 0 and driver.facts().correction == "2"

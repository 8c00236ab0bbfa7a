import math
from unittest.mock import Mock

import pytest

from biostation.core.errors import DeviceError, Fault, InputError, TryAgain
from biostation.core.samples import UnitAnswer
from biostation.drivers import make_driver
from biostation.drivers.xg.packets import Command, Packet
from biostation.simulators.xg import XgVeinUnitSimulator

ANNA, BEN = 11, 12


@pytest.fixture
def unit():
    with XgVeinUnitSimulator(math.inf) as simulator:
        yield simulator


@pytest.fixture
def driver(unit):
    with make_driver("xg-vein", unit.settings) as driver:
        yield driver


def placing(unit, person, *, readable=True):
    return Mock(side_effect=lambda: unit.present(UnitAnswer("", person, readable)))


def test_a_finger_matches_only_its_own_slot_also_after_a_reconnect(unit, driver):
    for slot, person in {1: ANNA, 100: BEN}.items():
        prompt = placing(unit, person)
        assert vars(driver.enrol(slot, prompt)) == {"unit": "simulated", "slot": slot, "matched": True}
        prompt.assert_called_once()
    driver.open()
    assert unit.slots == {1: ANNA, 100: BEN}
    assert driver.verify(1, placing(unit, ANNA)).matched
    assert vars(driver.verify(1, placing(unit, BEN))) == {"unit": "simulated", "slot": 1, "matched": False}


def test_its_name_is_required_and_known_without_opening():
    driver = make_driver("xg-vein", {"port": "none", "unit": "desk 2"})
    assert (driver.unit, driver.capacity) == ("desk 2", 100)
    with pytest.raises(DeviceError, match="not open"):
        driver.delete(1)
    with pytest.raises(InputError, match="unit"):
        make_driver("xg-vein", {"port": "none"})


@pytest.mark.parametrize("slot", [0, -1, 101])
def test_searching_all_and_slots_out_of_range_are_refused(driver, slot):
    for operation in (
        lambda: driver.verify(slot, Mock()),
        lambda: driver.enrol(slot, Mock()),
        lambda: driver.delete(slot),
    ):
        with pytest.raises(InputError, match="no slot"):
            operation()


@pytest.mark.parametrize("named", [0, 2, 257])
def test_a_match_that_names_another_slot_is_no_match(unit, driver, named):
    unit.slots[1], unit.wrong_slot = ANNA, named
    answer = driver.verify(1, placing(unit, ANNA))
    assert (answer.slot, answer.matched) == (1, False)


def test_an_occupied_slot_is_not_overwritten_and_an_empty_one_is_not_asked(unit, driver):
    unit.slots[1], prompt = ANNA, placing(unit, BEN)
    with pytest.raises(DeviceError, match="already holds"):
        driver.enrol(1, prompt)
    with pytest.raises(DeviceError, match="is empty"):
        driver.verify(2, prompt)
    assert unit.slots == {1: ANNA} and not prompt.called


def test_deleting_twice_is_fine_but_an_unplugged_unit_deletes_nothing(unit, driver):
    unit.slots.update({1: ANNA, 2: BEN})
    driver.delete(1)
    driver.delete(1)
    unit.unplug()
    with pytest.raises(DeviceError):
        driver.delete(2)
    assert unit.slots == {2: BEN}


@pytest.mark.parametrize(("operation", "slot"), [("verify", 1), ("enrol", 2)])
def test_no_finger_and_no_veins_are_another_try(unit, driver, operation, slot):
    unit.slots[1] = ANNA
    with pytest.raises(TryAgain, match="no veins"):
        getattr(driver, operation)(slot, placing(unit, ANNA, readable=False))
    unit.finger_timeout_s = 0.01
    with pytest.raises(TryAgain, match="no finger"):
        getattr(driver, operation)(slot, Mock())
    assert unit.slots == {1: ANNA}


def interrupted_after(action):
    def prompt():
        action()
        raise KeyboardInterrupt

    return prompt


@pytest.mark.parametrize("reopen", [False, True])
def test_a_late_yes_is_not_the_next_persons(unit, driver, monkeypatch, reopen):
    """The yes is held back until the unit hears something more, so emptying the port beforehand does not catch it."""
    unit.slots[1] = ANNA
    yes, send, held = Packet(Command.VERIFY, b"\0\1\0\0\0").encode(), unit._send, []

    def delay(packets):
        if packets == [yes]:
            held.append(yes)
        else:
            send([held.pop(), *packets] if held else packets)

    monkeypatch.setattr(unit, "_send", delay)
    with pytest.raises(KeyboardInterrupt):
        driver.verify(1, interrupted_after(placing(unit, ANNA)))
    if reopen:
        driver.open()
    assert not driver.verify(1, placing(unit, BEN)).matched


def test_an_interrupted_enrolment_leaves_no_finger_behind(unit, driver):
    with pytest.raises(KeyboardInterrupt):
        driver.enrol(1, interrupted_after(placing(unit, ANNA)))
    assert unit.wait() and unit.slots == {}


def test_a_wrong_password_is_forbidden(unit):
    with pytest.raises(DeviceError) as raised:
        make_driver("xg-vein", {**unit.settings, "password": "12345678"}).open()
    assert raised.value.fault is Fault.FORBIDDEN


def test_a_unit_that_stops_answering_is_silent(unit, driver, monkeypatch):
    monkeypatch.setattr("biostation.drivers.xg.dialogue.ANSWER_DEADLINE_S", 0.05)
    unit.drop_packets(10**9)
    with pytest.raises(DeviceError) as raised:
        driver.delete(1)
    assert raised.value.fault is Fault.SILENT

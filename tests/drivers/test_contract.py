"""Every registered driver against its simulator: the contract that `selftest` runs too, and known signals."""

import importlib
import math
from contextlib import closing

import pytest

from biostation.core.config import Device
from biostation.core.settings.simulator import SimulatorSettings
from biostation.drivers import DRIVERS
from biostation.workflows.devices import setup_of
from biostation.workflows.selftest.contract import CONTRACT
from biostation.workflows.selftest.subject import CannotTest, Subject
from tests.drivers.contract import play, read_until


@pytest.fixture(params=DRIVERS.names())
def name(request):
    return request.param


@pytest.fixture
def case(name):
    """A case module may skip itself where an optional library is missing."""
    return importlib.import_module(f"tests.drivers.cases.{name.replace('-', '_')}").CASE


@pytest.fixture
def subject(name, case, tmp_path):
    setup = setup_of(
        tmp_path, name, Device(driver=name, simulator=SimulatorSettings(speed=math.inf, serial="simulated"))
    )
    with closing(setup), closing(setup.make_driver()) as driver:
        yield Subject(name, setup, driver)


@pytest.mark.parametrize("clause", CONTRACT)
def test_the_contract(subject, clause):
    try:
        assert clause(subject)
    except CannotTest as why:
        pytest.skip(str(why))


def test_recordings_come_through_whole_in_physical_units(case, subject):
    with subject.driver as driver:
        for _ in range(2):
            recording = case.recording()
            chunks = play(subject.simulator, driver, recording)
            case.check(recording, [chunk.sample for chunk in chunks])
            assert sum(chunk.lost for chunk in chunks) == 0


def test_the_previous_client_is_dropped(case, subject):
    simulator = subject.simulator
    with subject.driver as driver:
        assert any(case.shows_person(chunk.sample) for chunk in play(simulator, driver, case.recording()))
        simulator.present(case.recording())
        assert simulator.wait()
        driver.drop_stale()
        driver.catch_up()
        later = read_until(driver, lambda chunks: len(chunks) >= 5) if simulator.period_s else [driver.read(0.05)]
    assert not any(case.shows_person(chunk.sample) for chunk in later if chunk)


def test_the_smallest_loss_that_the_protocol_can_show_is_counted(case, subject):
    if case.packets_to_drop is None:
        pytest.skip("this protocol cannot show a loss")
    simulator = subject.simulator
    with subject.driver as driver:
        if simulator.period_s:
            read_until(driver, len)
        simulator.drop_packets(case.packets_to_drop, after=5)
        if not simulator.period_s:
            simulator.present(case.recording())
        last = read_until(driver, lambda chunks: any(chunk.lost for chunk in chunks))[-1]
    assert last.lost == case.packets_to_drop or not last.lost_is_exact

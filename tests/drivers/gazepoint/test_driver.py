import math
import socket

import pytest

from biostation.core.errors import DeviceError, Fault
from biostation.drivers import make_driver
from biostation.drivers.gazepoint import driver as gazepoint
from biostation.simulators.gazepoint import FACTS, GazepointSimulator
from tests.drivers.cases.gazepoint import check, circling
from tests.drivers.contract import joined, play, read_until


@pytest.fixture
def simulator():
    with GazepointSimulator(math.inf) as simulator:
        yield simulator


def test_a_tracker_that_sees_no_eyes_gives_signs_of_life(simulator):
    with make_driver("gazepoint", simulator.settings) as driver:
        assert not any(map(len, read_until(driver, lambda chunks: len(chunks) >= 5)))
        assert driver.device_model == "Gazepoint GP3 (simulated)"


def test_time_runs_on_after_a_calibration(simulator):
    with make_driver("gazepoint", simulator.settings) as driver:
        before = joined([chunk.sample for chunk in play(simulator, driver, circling())])
        simulator.restart_time()
        after = [chunk.sample for chunk in play(simulator, driver, circling())]
    check(circling(), after)
    assert joined(after).time_s[0] > before.time_s[-1]


def test_a_server_that_does_not_know_its_screen_is_refused(simulator, monkeypatch):
    monkeypatch.delitem(FACTS, "SCREEN_SIZE")
    with pytest.raises(DeviceError, match="screen") as raised:
        make_driver("gazepoint", simulator.settings).open()
    assert raised.value.fault is Fault.PROTOCOL


def test_a_server_that_never_answers_is_silent(monkeypatch):
    monkeypatch.setattr(gazepoint, "ANSWER_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(DeviceError) as raised:
        make_driver("gazepoint", {"host": "127.0.0.1", "port": server.getsockname()[1]}).open()
    assert raised.value.fault is Fault.SILENT

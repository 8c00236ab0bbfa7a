"""What every registered driver promises, against its simulator or, with --real-devices, against hardware."""

import importlib
import math
import threading
import time
import tomllib

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.drivers import DRIVERS, make_driver
from biostation.drivers.chunk import series_length
from biostation.simulators import SIMULATORS
from tests.drivers.contract import play, read_until


@pytest.fixture(params=DRIVERS.names())
def name(request):
    return request.param


@pytest.fixture
def case(name):
    """A case module may skip itself where an optional library is missing."""
    return importlib.import_module(f"tests.drivers.cases.{name.replace('-', '_')}").CASE


@pytest.fixture
def real_devices(request):
    path = request.config.getoption("--real-devices")
    return path and tomllib.loads(path.read_text())


@pytest.fixture
def simulator(name, case, real_devices):
    if real_devices:
        pytest.skip("needs a simulator")
    with SIMULATORS[name](speed=math.inf) as simulator:
        yield simulator


@pytest.fixture
def settings(name, real_devices, request):
    if not real_devices:
        return request.getfixturevalue("simulator").settings
    return real_devices[name] if name in real_devices else pytest.skip("not among the real devices")


@pytest.fixture
def driver(name, settings):
    with make_driver(name, settings) as driver:
        yield driver


@pytest.fixture
def some_chunks(case, real_devices, request):
    """With real devices, someone must use the device while the test waits."""
    if real_devices:
        return lambda driver: read_until(driver, lambda chunks: len(chunks) >= (50 if driver.longest_silence_s else 1))
    return lambda driver: play(request.getfixturevalue("simulator"), driver, case.recording())


def fault_of(action):
    with pytest.raises(DeviceError) as raised:
        action()
    assert raised.value.remedy.endswith(".") and not raised.value.cause.endswith(".")
    return raised.value.fault


def test_recordings_come_through_whole_in_physical_units(case, simulator, driver):
    for _ in range(2):
        recording = case.recording()
        chunks = play(simulator, driver, recording)
        case.check(recording, [chunk.sample for chunk in chunks])
        assert sum(chunk.lost for chunk in chunks) == 0


def test_times_increase_and_lie_on_the_station_clock(driver, some_chunks):
    driver.drop_stale()
    began_s = time.monotonic()
    chunks = some_chunks(driver)
    station_s = np.concatenate([chunk.station_time_s for chunk in chunks])
    assert (np.diff(station_s) > 0).all()
    assert began_s - 1 < station_s[0] and station_s[-1] < time.monotonic() + 0.1
    assert all(series_length(chunk.sample) in (len(chunk), None) for chunk in chunks)
    if hasattr(chunks[0].sample, "time_s"):
        assert (np.diff(np.concatenate([chunk.sample.time_s for chunk in chunks])) > 0).all()


def test_loss_is_counted(case, simulator, driver):
    if case.packets_to_drop is None:
        pytest.skip("this protocol cannot show a loss")
    if simulator.period_s:
        read_until(driver, len)
    simulator.drop_packets(case.packets_to_drop, after=5)
    if not simulator.period_s:
        simulator.present(case.recording())
    chunks = read_until(driver, lambda chunks: any(chunk.lost for chunk in chunks))
    if chunks[-1].lost_is_exact:
        assert chunks[-1].lost == case.packets_to_drop


def test_the_previous_client_is_dropped(case, simulator, driver):
    assert any(case.shows_person(chunk.sample) for chunk in play(simulator, driver, case.recording()))
    simulator.present(case.recording())
    assert simulator.wait()
    driver.drop_stale()
    driver.catch_up()
    later = read_until(driver, lambda chunks: len(chunks) >= 5) if simulator.period_s else [driver.read(0.05)]
    assert not any(case.shows_person(chunk.sample) for chunk in later if chunk)


def test_an_unplug_is_a_fault(case, simulator, driver):
    simulator.unplug()
    assert fault_of(lambda: read_until(driver, lambda _: False)) in case.unplugged


def test_an_absent_device_is_a_fault_and_leaves_no_thread(name, simulator):
    driver = make_driver(name, simulator.settings)
    simulator.unplug()
    threads = set(threading.enumerate())
    assert fault_of(driver.open) is Fault.ABSENT
    assert set(threading.enumerate()) <= threads


def test_a_stalled_stream_is_a_fault(simulator, driver):
    if driver.longest_silence_s is None:
        pytest.skip("this device says nothing at rest")
    read_until(driver, len)
    simulator.drop_packets(10**9)
    driver.longest_silence_s = 0.2
    assert fault_of(lambda: read_until(driver, lambda _: False)) is Fault.SILENT
    simulator.drop_packets(0)  # a native library may be stuck in its read until the device speaks again


def test_it_reopens_and_closing_leaves_no_thread(name, settings, some_chunks):
    """`close` gives up on a thread that hangs, so a slow close shows here as a leak."""
    driver = make_driver(name, settings)
    threads = set(threading.enumerate())
    for _ in range(2):
        with driver:
            assert some_chunks(driver)
            assert driver.trait and driver.device_model
        assert set(threading.enumerate()) <= threads
    driver.close()
    assert fault_of(lambda: driver.read(0)) is Fault.ABSENT


def test_an_unknown_setting_is_refused_by_name(name, settings):
    with pytest.raises(InputError, match="colour_of_cable: unknown key"):
        make_driver(name, {**settings, "colour_of_cable": "red"})

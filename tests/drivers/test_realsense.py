import sys

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault
from biostation.drivers import make_driver, realsense
from biostation.drivers.realsense import STAMP_WRAP_MS, DepthDecoder
from biostation.simulators.realsense import RealSenseSimulator
from tests.drivers.contract import read_until

COUNTS = np.frombuffer(bytes.fromhex("58020000"), "<u2").reshape(1, 2)


@pytest.fixture
def simulator():
    pytest.importorskip("pyrealsense2", exc_type=ImportError)
    with RealSenseSimulator() as simulator:
        yield simulator


def refusal(settings):
    with pytest.raises(DeviceError) as raised:
        make_driver("realsense", settings).open()
    return raised.value


def decoded(frames):
    decoder = DepthDecoder(0.001, 384, (320, 240))
    return [decoder.decode(COUNTS, *frame) for frame in frames]


def test_counts_become_millimetres():
    assert decoded([(0, 0, 0)])[0].sample.depth_mm.tolist() == [[600, 0]]


def test_time_runs_on_through_the_wrap():
    """The second frame is held up, so only its stamp can tell when it was taken."""
    chunks = decoded([(7, STAMP_WRAP_MS - 40, 10.0), (10, 60, 10.2)])
    assert chunks[1].station_time_s[0] == pytest.approx(10.1)
    assert (chunks[1].lost, chunks[1].lost_is_exact) == (2, True)


@pytest.mark.parametrize("stamp_ms", [600_000, 4_000_000])
def test_a_restart_is_no_loss_and_no_leap_in_time(stamp_ms):
    chunks = decoded([(9000, stamp_ms, 10.0), (1, 5, 10.04)])
    assert chunks[1].lost == 0 and 10 < chunks[1].station_time_s[0] <= 10.04


def test_without_the_library_the_remedy_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrealsense2", None)
    assert "pyrealsense2" in refusal({}).remedy
    with pytest.raises(DeviceError, match="pyrealsense2"), RealSenseSimulator():
        pass


def test_the_lens_is_the_devices_own(simulator):
    with make_driver("realsense", simulator.settings) as driver:
        frame = read_until(driver, len)[0].sample
    point_m = np.subtract((420, 200), frame.centre_px) / frame.focal_px * 0.6
    np.testing.assert_allclose(point_m, (0.156977, -0.056769), atol=1e-6)


def test_a_second_user_finds_it_busy(simulator):
    with make_driver("realsense", simulator.settings):
        assert refusal(simulator.settings).fault is Fault.BUSY


def test_no_permission_is_told_from_the_librarys_words():
    error = RuntimeError("Cannot open '/dev/video2' Last Error: Permission denied")
    assert realsense.refusal(error).fault is Fault.FORBIDDEN


def test_twins_need_a_serial_number(simulator):
    with RealSenseSimulator() as twin:
        devices = [*simulator.settings["backend"](), *twin.settings["backend"]()]
        devices[1].update_info(realsense.load_realsense().camera_info.serial_number, "twin")
        assert "simulated, twin" in refusal({"backend": devices.copy}).remedy
        assert refusal({"backend": devices.copy, "serial": "another"}).fault is Fault.ABSENT
        with make_driver("realsense", {"backend": devices.copy, "serial": "twin"}):
            assert devices[1].first_depth_sensor().get_active_streams()


def test_a_usb_2_link_is_refused(simulator):
    with RealSenseSimulator(usb="2.1") as slow:
        assert "USB 2" in refusal(slow.settings).cause


def test_a_camera_that_never_sends_is_reset(simulator, monkeypatch):
    resets = []
    monkeypatch.setattr(realsense, "FIRST_FRAME_S", 0.05)
    monkeypatch.setattr(realsense.load_realsense().device, "hardware_reset", lambda device: resets.append(device))
    simulator.drop_packets(10**9)
    with make_driver("realsense", simulator.settings) as driver, pytest.raises(DeviceError, match="reset"):
        read_until(driver, len)
    assert len(resets) == 1

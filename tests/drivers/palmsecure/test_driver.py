import math

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Image
from biostation.drivers import make_driver
from biostation.drivers.palmsecure import requests
from biostation.simulators.palmsecure import PalmSecureSimulator
from tests.drivers.cases.palmsecure import CASE
from tests.drivers.contract import play


@pytest.fixture
def sensor():
    with PalmSecureSimulator(math.inf) as simulator:
        yield simulator


@pytest.fixture
def driver(sensor):
    with make_driver("palmsecure", sensor.settings) as driver:
        yield driver


def refusal(sensor):
    with pytest.raises(DeviceError) as raised:
        make_driver("palmsecure", sensor.settings).open()
    return raised.value


def test_the_traced_key_fills_alternate_rows():
    key = bytes.fromhex("35 00 BD 5E C2 DC FC 12 F3 EC E3 7E B0 4F 52 8E 75 93")[2:]
    rows = bytes.fromhex("BD5EC2DCFC12F3EC" * 80 + "E37EB04F528E7593" * 80)
    assert requests.padded(bytes(307_200), key) == rows * 240


def test_only_the_middle_rows_are_masked():
    mask = bytes([1]) * 153_600 + bytes([2]) * 153_600
    assert requests.masked(bytes(307_200), mask).tobytes() == bytes(76_800) + mask[:153_600] + bytes(76_800)


def test_the_traced_length_of_a_picture(sensor):
    assert sensor._obey(*requests.VEIN_PICTURE) == bytes.fromhex("44 01 00 B0 04 00")
    assert sensor._obey(*requests.SPOT_PICTURE) == bytes.fromhex("44 01 00 58 02 00")


@pytest.mark.parametrize(
    ("traced", "taken"),
    [("58 01 00 00 00 00 09 08", False), ("58 01 48 3E 44 4A 08 08", False), ("58 01 29 29 28 28 07 08", True)],
    ids=["no hand", "too far", "in range"],
)
def test_traced_distances(sensor, driver, traced, taken):
    sensor.distances = requests.distances(bytes.fromhex(traced))
    driver.drop_stale()
    sensor.present(CASE.recording())
    assert (driver.read(30 if taken else 0.2) is not None) == taken


def test_forbidden_busy_and_absent_are_told_apart(sensor):
    sensor.usb.permitted = False
    assert refusal(sensor).fault is Fault.FORBIDDEN and "04c5" in refusal(sensor).remedy
    sensor.usb.permitted = True
    with make_driver("palmsecure", sensor.settings):
        assert refusal(sensor).fault is Fault.BUSY
        assert sensor.lamps_on
    assert not sensor.lamps_on
    sensor.unplug()
    assert refusal(sensor).fault is Fault.ABSENT


def test_twins_are_refused(sensor):
    sensor.usb.enumerate_devices = lambda: [sensor.usb] * 2
    assert "nothing tells them apart" in refusal(sensor).cause


@pytest.mark.parametrize("reply", [b"", b"\xff\0\0"])
def test_an_unknown_reply_is_a_fault(sensor, reply):
    sensor.usb._on_request = lambda *_: reply
    assert refusal(sensor).fault is Fault.PROTOCOL


def test_pictures_that_never_come_whole_are_a_fault(sensor, driver):
    sensor.drop_packets(10**9)
    with pytest.raises(DeviceError, match="incomplete"):
        for _ in range(2):
            play(sensor, driver, CASE.recording())


@pytest.mark.parametrize(
    ("shape", "fitted"), [((100, 100), (480, 480)), ((300, 1280, 3), (150, 640)), ((2000, 1), (480, 1))]
)
def test_the_simulator_fits_any_picture_without_distortion(sensor, driver, shape, fitted):
    pixels = play(sensor, driver, Image(np.full(shape, 200, np.uint8)))[0].sample.pixels
    assert pixels.shape == (480, 640)
    assert (pixels.any(axis=1).sum(), pixels.any(axis=0).sum()) == fitted

import math

import pytest

from biostation.core.errors import DeviceError
from biostation.drivers import make_driver
from biostation.simulators.metawear import MetaWearSimulator
from tests.drivers.contract import play
from tests.drivers.motions import check_swinging, swinging


@pytest.mark.parametrize("chip", ["BMI160", "BMI270"])
def test_each_chip_streams_and_is_powered_down(chip):
    with MetaWearSimulator(math.inf, chip) as simulator, make_driver("metawear-pen", simulator.settings) as driver:
        check_swinging(None, [chunk.sample for chunk in play(simulator, driver, swinging())], rotation=True)
        assert (driver.device_model, driver.battery_percent) == (f"MetaMotion {chip}", 99)
    assert simulator.registers[b"\x03\x01"] == simulator.registers[b"\x13\x01"] == b"\x00"


@pytest.mark.parametrize("gyroscope_info", [b"", b"\x07\x01", b"\x00\x00"], ids=["absent", "unknown", "too old"])
def test_a_board_without_a_usable_gyroscope_is_refused(gyroscope_info):
    with MetaWearSimulator() as simulator, pytest.raises(DeviceError, match="no gyroscope"):
        simulator.registers[b"\x13\x00"] = gyroscope_info
        make_driver("metawear-pen", simulator.settings).open()


def test_old_firmware_tells_no_battery_level():
    with MetaWearSimulator() as simulator:
        simulator.registers[b"\x11\x00"] = b"\x00\x02"
        with make_driver("metawear-pen", simulator.settings) as driver:
            assert driver.battery_percent is None

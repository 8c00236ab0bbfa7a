import math

import pytest

from biostation.core.errors import DeviceError, Fault
from biostation.drivers import make_driver
from biostation.drivers.witmotion.frames import BANDWIDTH, RATE
from biostation.simulators.links.serial_port import PseudoTerminal
from biostation.simulators.mr100 import Mr100Simulator
from biostation.simulators.witmotion import FACTORY, WitMotionBleSimulator, WitMotionSerialSimulator
from tests.drivers.contract import play
from tests.drivers.motions import check_swinging, swinging


@pytest.mark.parametrize(
    ("name", "simulator", "registers"),
    [
        ("witmotion-serial", WitMotionSerialSimulator(math.inf), FACTORY),
        ("witmotion-serial", WitMotionSerialSimulator(math.inf, long_frames=True), {RATE: FACTORY[RATE]}),
        ("witmotion-ble", WitMotionBleSimulator(math.inf), FACTORY),
    ],
    ids=["wired at 9600 baud", "a Bluetooth model on its cable", "Bluetooth"],
)
def test_a_new_sensor_is_brought_to_100_hz(name, simulator, registers, monkeypatch):
    # A pseudo-terminal shows the simulator its present speed, not the one at which a command was sent.
    monkeypatch.setattr("biostation.drivers.witmotion.driver.COMMAND_PAUSE_S", 0.3 if registers is FACTORY else 0)
    simulator.registers.update(registers)
    with simulator, make_driver(name, simulator.settings) as driver:
        check_swinging(None, [chunk.sample for chunk in play(simulator, driver, swinging())], rotation=False)
    assert simulator.registers[BANDWIDTH] == 2


def test_a_sensor_that_ignores_its_settings_is_refused():
    with WitMotionBleSimulator() as simulator, pytest.raises(DeviceError, match="did not take"):
        simulator.registers.update(FACTORY)
        hear = simulator.peripheral.on_write
        simulator.peripheral.on_write = lambda data: data == bytes.fromhex("FFAA6988B5") or hear(data)
        make_driver("witmotion-ble", simulator.settings).open()


def test_silence_and_another_device_are_told_apart(monkeypatch):
    monkeypatch.setattr("biostation.drivers.witmotion.driver.ANSWER_DEADLINE_S", 0.2)
    monkeypatch.setattr("biostation.drivers.witmotion.driver.COMMAND_PAUSE_S", 0)
    with PseudoTerminal() as quiet, Mr100Simulator() as other:
        for settings, fault in [({"port": quiet.path}, Fault.SILENT), (other.settings, Fault.PROTOCOL)]:
            with pytest.raises(DeviceError) as raised:
                make_driver("witmotion-serial", settings).open()
            assert raised.value.fault is fault

"""The driver with no backend setting: bleak's own Linux backend, on a private bus."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault
from biostation.drivers import make_driver
from biostation.simulators.links.bluetooth import ADDRESS
from biostation.simulators.witmotion import WitMotionBleSimulator
from tests.drivers.contract import joined, read_until

fake_bluez = pytest.importorskip("tests.drivers.links.fake_bluez", reason="needs dbus-fast (Linux)").fake_bluez

CONFIGURATION = """<busconfig><listen>unix:path={folder}/bus</listen><auth>EXTERNAL</auth>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>"""


@pytest.fixture
def bus(monkeypatch):
    if not shutil.which("dbus-daemon"):
        pytest.skip("needs dbus-daemon")
    with tempfile.TemporaryDirectory() as folder:  # tmp_path may be too long for a socket's name
        configuration = Path(folder) / "bus.conf"
        configuration.write_text(CONFIGURATION.format(folder=folder))
        command = ["dbus-daemon", f"--config-file={configuration}", "--nofork", "--nopidfile", "--print-address"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
            try:
                address = daemon.stdout.readline().strip()
                assert folder in address
                monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
                yield address
            finally:
                daemon.terminate()


@pytest.fixture
def driver(bus):
    return make_driver("witmotion-ble", {"address": ADDRESS})


def test_it_scans_connects_streams_loses_the_link_and_connects_again(bus, driver):
    with WitMotionBleSimulator() as sensor, fake_bluez(bus, sensor.peripheral) as bluez, driver:
        chunks = read_until(driver, lambda chunks: sum(map(len, chunks)) >= 30)
        np.testing.assert_allclose(joined([chunk.sample for chunk in chunks]).acceleration_g - [0, 0, 1], 0, atol=0.02)
        bluez.lose_link()
        with pytest.raises(DeviceError, match="out of reach") as raised:
            read_until(driver, lambda _: False)
        assert raised.value.fault is Fault.ABSENT
        driver.open()
        read_until(driver, len)
    assert bluez.calls == ["scan", "connect", "scan", "connect", "disconnect"]


def test_a_bus_without_bluez_is_absent(driver):
    with pytest.raises(DeviceError, match="start BlueZ") as raised:
        driver.open()
    assert raised.value.fault is Fault.ABSENT


def test_trying_again_and_again_leaks_no_connections(bus, driver):
    def descriptors_after(tries):
        for _ in range(tries):
            with driver:
                pass
        return len(list(Path("/proc/self/fd").iterdir()))

    with WitMotionBleSimulator() as sensor, fake_bluez(bus, sensor.peripheral):
        assert descriptors_after(2) >= descriptors_after(5)

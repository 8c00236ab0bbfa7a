import asyncio

import pytest
from bleak.exc import BleakBluetoothNotAvailableError, BleakBluetoothNotAvailableReason, BleakDBusError

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.drivers import make_driver
from biostation.simulators.metawear import MetaWearSimulator


def fault_of_opening(name, settings):
    with pytest.raises(DeviceError) as raised:
        make_driver(name, settings).open()
    return raised.value.fault


def connecting_by(connect):
    settings = MetaWearSimulator().settings
    return {**settings, "backend": type("Failing", (settings["backend"],), {"connect": connect})}


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        (FileNotFoundError(), Fault.ABSENT),
        (BleakDBusError("org.freedesktop.DBus.Error.ServiceUnknown", []), Fault.ABSENT),
        (BleakBluetoothNotAvailableError("off", BleakBluetoothNotAvailableReason.POWERED_OFF), Fault.ABSENT),
        (BleakBluetoothNotAvailableError("no", BleakBluetoothNotAvailableReason.DENIED_BY_USER), Fault.FORBIDDEN),
        (BleakDBusError("org.freedesktop.DBus.Error.AccessDenied", []), Fault.FORBIDDEN),
        (BleakDBusError("org.bluez.Error.InProgress", []), Fault.BUSY),
    ],
)
def test_bleaks_failures_become_faults(error, fault):
    async def connect(*_):
        raise error

    assert fault_of_opening("metawear-pen", connecting_by(connect)) is fault


def test_a_connection_that_hangs_has_a_deadline(monkeypatch):
    monkeypatch.setattr("biostation.drivers.links.bluetooth.CONNECT_DEADLINE_S", 0.05)
    assert fault_of_opening("metawear-pen", connecting_by(lambda *_: asyncio.sleep(3600))) is Fault.SILENT


def test_only_the_named_device_of_the_right_kind_will_do():
    with MetaWearSimulator() as board:
        assert fault_of_opening("metawear-pen", {**board.settings, "address": "C0:00:00:00:00:02"}) is Fault.ABSENT
        assert fault_of_opening("neo-pen", board.settings) is Fault.PROTOCOL


@pytest.mark.parametrize("name", ["neo-pen", "metawear-pen"])
@pytest.mark.parametrize("settings", [{}, {"address": ""}, {"address": "any"}])
def test_an_address_is_required(name, settings):
    with pytest.raises(InputError, match="address"):
        make_driver(name, settings)

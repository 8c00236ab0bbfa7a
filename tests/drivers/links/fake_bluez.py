"""As much of BlueZ's D-Bus interface as bleak uses, in front of a simulated peripheral."""

import asyncio
import threading
from contextlib import contextmanager
from typing import Annotated

from dbus_fast import DBusError
from dbus_fast.aio import MessageBus
from dbus_fast.annotations import DBusBytes, DBusDict, DBusSignature
from dbus_fast.service import PropertyAccess, ServiceInterface, dbus_method, dbus_property

from biostation.simulators.links.bluetooth import ADDRESS
from tests.drivers.contract import PATIENCE_S

ADAPTER = "/org/bluez/hci0"
DEVICE = f"{ADAPTER}/dev_{ADDRESS.replace(':', '_')}"
SERVICE = f"{DEVICE}/service0001"


def constant(name, signature, value):
    def read(self) -> Annotated[object, DBusSignature(signature)]:
        return value() if callable(value) else value

    read.__name__ = name
    return dbus_property(PropertyAccess.READ)(read)


def interface(name, methods=ServiceInterface, **properties):
    """Each property is a D-Bus signature and its first value, or a function for its present one."""
    members = {key: constant(key, *described) for key, described in properties.items()}
    return type(name, (methods,), members)(f"org.bluez.{name}")


class FakeBlueZ:
    def __init__(self, peripheral, loop):
        self.peripheral, self.loop, self.calls = peripheral, loop, []
        self.connected, self.scan_error = False, None

    async def start(self, address):
        self.bus = await MessageBus(bus_address=address).connect()
        self.device = interface(
            "Device1",
            self.methods(),
            Address=("s", ADDRESS),
            Alias=("s", "WT901BLE68"),
            Adapter=("o", ADAPTER),
            UUIDs=("as", []),
            RSSI=("n", -60),
            Connected=("b", lambda: self.connected),
            ServicesResolved=("b", False),
            Paired=("b", False),
        )
        self.bus.export(ADAPTER, interface("Adapter1", self.methods(), Powered=("b", True), Roles=("as", ["central"])))
        self.bus.export(DEVICE, self.device)
        profile = self.peripheral.profile
        service = interface("GattService1", UUID=("s", profile.service), Device=("o", DEVICE), Primary=("b", True))
        self.bus.export(SERVICE, service)
        self.export_characteristic("char0002", profile.write, "write")
        self.notifier = self.export_characteristic("char0003", profile.notify, "notify")
        await self.bus.request_name("org.bluez")

    def export_characteristic(self, name, uuid, flag):
        described = {"UUID": ("s", uuid), "Service": ("o", SERVICE), "Flags": ("as", [flag]), "Value": ("ay", b"")}
        characteristic = interface("GattCharacteristic1", self.methods(), **described)
        self.bus.export(f"{SERVICE}/{name}", characteristic)
        return characteristic

    def set_connected(self, connected):
        self.connected = connected
        self.peripheral.disconnect()
        self.device.emit_properties_changed({"Connected": connected, "ServicesResolved": connected})

    def lose_link(self):
        self.loop.call_soon_threadsafe(self.set_connected, False)

    def signal(self, source, **changes):
        self.loop.call_soon_threadsafe(source.emit_properties_changed, changes)

    def methods(bluez):
        class Methods(ServiceInterface):
            @dbus_method()
            def SetDiscoveryFilter(self, wanted: DBusDict) -> None:
                pass

            @dbus_method()
            def StartDiscovery(self) -> None:
                bluez.calls.append("scan")
                if bluez.scan_error:
                    raise DBusError(bluez.scan_error, "Discovery is stuck")
                self.advertise()

            def advertise(self):
                if not bluez.connected:
                    bluez.signal(bluez.device, RSSI=-50)
                self.next_advertisement = bluez.loop.call_later(0.02, self.advertise)

            @dbus_method()
            def StopDiscovery(self) -> None:
                self.next_advertisement.cancel()

            @dbus_method()
            def Connect(self) -> None:
                bluez.calls.append("connect")
                bluez.set_connected(True)

            @dbus_method()
            def Disconnect(self) -> None:
                bluez.calls.append("disconnect")
                bluez.set_connected(False)

            @dbus_method()
            def StartNotify(self) -> None:
                bluez.peripheral.subscriber = lambda data: bluez.signal(bluez.notifier, Value=bytes(data))

            @dbus_method()
            def WriteValue(self, value: DBusBytes, options: DBusDict) -> None:
                bluez.peripheral.on_write(value)

        return Methods


@contextmanager
def fake_bluez(bus_address, peripheral):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    bluez = FakeBlueZ(peripheral, loop)
    asyncio.run_coroutine_threadsafe(bluez.start(bus_address), loop).result(PATIENCE_S)
    try:
        yield bluez
    finally:
        peripheral.disconnect()
        loop.call_soon_threadsafe(bluez.bus.disconnect)
        asyncio.run_coroutine_threadsafe(bluez.bus.wait_for_disconnect(), loop).result(PATIENCE_S)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()

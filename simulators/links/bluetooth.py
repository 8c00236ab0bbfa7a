"""The device's end of a Bluetooth LE link, as a backend for bleak."""

import threading
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.client import BaseBleakClient, NotifyCallback
from bleak.backends.service import BleakGATTService, BleakGATTServiceCollection
from bleak.exc import BleakDBusError, BleakDeviceNotFoundError, BleakError

from biostation.core.settings.simulator import FaultKind

ADDRESS = "C0:00:00:00:00:01"
NOTIFICATION_BYTES = 20  # at the smallest MTU
BLUEZ_ERRORS = {
    FaultKind.DENIED: "org.freedesktop.DBus.Error.AccessDenied",
    FaultKind.BUSY: "org.bluez.Error.InProgress",
}


@dataclass(frozen=True)
class Profile:
    """A service with one characteristic to write to and one that notifies."""

    service: str
    write: str
    notify: str
    write_with_response: bool


class Peripheral:
    """In range inside its `with` block. `on_write` gets each message that the driver writes."""

    def __init__(self, profile: Profile, on_write: Callable[[bytes], None]) -> None:
        self.profile = profile
        self.on_write = on_write
        self.in_range = False
        self._on_air = threading.Lock()  # a reply never lands inside another frame
        self.central: BaseBleakClient | None = None
        self.subscriber: NotifyCallback | None = None
        self.refusal: FaultKind | None = None
        self.address = ADDRESS
        self._backend = type("SimulatedClient", (_Client,), {"peripheral": self})  # bleak takes a class

    @property
    def settings(self) -> dict[str, object]:
        return {"address": self.address, "backend": self._backend}

    def take_address_from(self, serial: str | None) -> None:
        if serial:
            self.address = (b"\xc0\0" + zlib.crc32(serial.encode()).to_bytes(4)).hex(":").upper()

    def refusing(self, refusal: FaultKind | None) -> Self:
        self.refusal = refusal
        return self

    def __enter__(self) -> Self:
        self.in_range = True
        return self

    def __exit__(self, *_: object) -> None:
        self.in_range = False
        self.disconnect()

    def disconnect(self) -> None:
        self.central = self.subscriber = None

    def notify(self, messages: Iterable[bytes]) -> None:
        """As on the air, what nobody has subscribed to is gone."""
        if subscriber := self.subscriber:
            with self._on_air:
                for message in messages:
                    subscriber(bytearray(message))

    def stream(self, data: bytes) -> None:
        """Notify bytes in pieces that ignore the boundaries of frames."""
        self.notify(data[start : start + NOTIFICATION_BYTES] for start in range(0, len(data), NOTIFICATION_BYTES))


class _Client(BaseBleakClient):
    peripheral: Peripheral

    @property
    def is_connected(self) -> bool:
        return self.peripheral.central is self

    @property
    def mtu_size(self) -> int:
        return NOTIFICATION_BYTES + 3

    async def connect(self, pair: bool, **kwargs: Any) -> None:
        if self.peripheral.refusal:
            raise BleakDBusError(BLUEZ_ERRORS[self.peripheral.refusal], [])
        # A peripheral that is connected stops advertising, so a second central cannot find it.
        if not self.peripheral.in_range or self.peripheral.central or self.address.upper() != self.peripheral.address:
            raise BleakDeviceNotFoundError(self.address)
        self.services = _services(self.peripheral.profile)
        self.peripheral.central = self

    async def disconnect(self) -> None:
        if self.is_connected:
            self.peripheral.disconnect()

    async def write_gatt_char(self, characteristic: BleakGATTCharacteristic, data: Any, response: bool) -> None:
        if not self.is_connected:
            raise BleakError("Not connected")
        if ("write" if response else "write-without-response") not in characteristic.properties:
            raise BleakError("The characteristic does not take this kind of write")
        self.peripheral.on_write(bytes(data))

    async def start_notify(self, characteristic: BleakGATTCharacteristic, callback: NotifyCallback, **_: Any) -> None:
        if "notify" not in characteristic.properties:
            raise BleakError("The characteristic does not notify")
        self.peripheral.subscriber = callback

    async def stop_notify(self, characteristic: BleakGATTCharacteristic) -> None:
        self.peripheral.subscriber = None

    async def _unsupported(self, *args: Any, **kwargs: Any) -> Any:
        raise BleakError("The simulated device does not support this")

    pair = unpair = read_gatt_char = read_gatt_descriptor = write_gatt_descriptor = _unsupported


def _services(profile: Profile) -> BleakGATTServiceCollection:
    services = BleakGATTServiceCollection()
    service = BleakGATTService(None, 1, profile.service)
    services.add_service(service)
    abilities: dict[str, Any] = {
        profile.write: "write" if profile.write_with_response else "write-without-response",
        profile.notify: "notify",
    }
    for handle, (uuid, ability) in enumerate(abilities.items(), start=2):
        characteristic = BleakGATTCharacteristic(None, handle, uuid, [ability], lambda: NOTIFICATION_BYTES, service)
        services.add_characteristic(characteristic)
    return services

"""A Bluetooth LE connection as plain blocking calls, over bleak on an event loop of its own."""

import asyncio
import queue
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Self, TypeVar

from bleak import BleakClient
from bleak.backends.client import BaseBleakClient
from bleak.exc import BleakBluetoothNotAvailableError, BleakDBusError, BleakDeviceNotFoundError, BleakError
from pydantic import Field

from biostation.core.errors import DeviceError, Fault
from biostation.core.validation import Strict
from biostation.drivers.driver import OutOfReach
from biostation.drivers.wire import Wire

SEARCH_S = 10.0
CONNECT_DEADLINE_S = 2 * SEARCH_S + 5  # bleak gives the search and the connection SEARCH_S each
CALL_DEADLINE_S = 5.0

ADDRESS_PATTERN = r"^([0-9A-Fa-f]{2}(:[0-9A-Fa-f]{2}){5}|[0-9A-Fa-f-]{36})$"  # macOS gives a UUID instead

Result = TypeVar("Result")


class BluetoothSettings(Strict):
    address: str = Field(pattern=ADDRESS_PATTERN)  # required: the pen at the next desk is in range too
    backend: type[BaseBleakClient] | None = None  # a simulator's; None is the platform's own


class BluetoothLink:
    """Connected inside its `with` block."""

    def __init__(self, settings: BluetoothSettings, wire: Wire | None = None) -> None:
        self._wire = wire or Wire()
        self._wire.serial_number = settings.address.upper()
        self._settings = settings
        self._notifications: queue.SimpleQueue[tuple[bytes, float]] = queue.SimpleQueue()  # and their arrival
        self._client: BleakClient

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._leave = asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, name="Bluetooth link", daemon=True)
        self._thread.start()
        try:
            self._call(self._connect(), CONNECT_DEADLINE_S)
        except BaseException:
            self._stop_loop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(DeviceError):
            self._call(self._client.disconnect())
        self._stop_loop()

    def offers(self, characteristic: str) -> bool:
        async def look() -> bool:
            return self._client.services.get_characteristic(characteristic) is not None

        return self._wire.noted(f"offers {characteristic}", bytes([self._call(look())])) == b"\1"

    def subscribe(self, characteristic: str) -> None:
        if not self.offers(characteristic):
            cause = f"The Bluetooth device {self._settings.address} is not of the kind that this driver serves"
            raise DeviceError(Fault.PROTOCOL, cause, "Check the address and the driver's name.")
        self._call(self._client.start_notify(characteristic, self._notified))

    def send(self, characteristic: str, data: bytes, *, response: bool | None = None, secret: bool = False) -> None:
        """Without `response`, the characteristic's properties choose the kind of write."""
        self._wire.sent(characteristic, data, secret=secret)
        self._call(self._client.write_gatt_char(characteristic, data, response))

    def receive(self) -> list[bytes]:
        """All notifications that have arrived, without waiting."""
        connected = self._client.is_connected
        arrived = [self._notifications.get() for _ in range(self._notifications.qsize())]
        if not arrived and not connected:
            raise self._out_of_reach()
        received = [data for data, _ in arrived]
        if arrived:
            self._wire.received("", *received, at_s=arrived[-1][1])
        return received

    def receive_within(self, timeout_s: float) -> bytes:
        """The next notification, when an answer is due."""
        if timeout_s > 0:
            with suppress(queue.Empty):
                received, arrival_s = self._notifications.get(timeout=timeout_s)
                self._wire.received("", received, at_s=arrival_s)
                return received
        raise self._no_answer() if self._client.is_connected else self._out_of_reach()

    def _notified(self, _: object, data: bytearray) -> None:
        self._notifications.put((bytes(data), self._wire.now()))

    async def _connect(self) -> None:
        self._client = BleakClient(self._settings.address, timeout=SEARCH_S, backend=self._settings.backend)
        await self._client.connect()

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._leave.wait())

    def _stop_loop(self) -> None:
        self._loop.call_soon_threadsafe(self._leave.set)
        self._thread.join(CALL_DEADLINE_S)

    def _call(self, call: Coroutine[Any, Any, Result], deadline_s: float = CALL_DEADLINE_S) -> Result:
        outcome = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            return outcome.result(deadline_s)
        except TimeoutError:
            outcome.cancel()
            raise self._no_answer() from None
        except (BleakError, OSError, EOFError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> DeviceError:
        reason = type(error).__name__
        if isinstance(error, BleakDBusError):
            reason = error.dbus_error
        elif isinstance(error, BleakBluetoothNotAvailableError):
            reason = error.reason.name
        if any(word in reason for word in ("DENIED", "Denied", "NotAuthorized", "NotPermitted", "Permission")):
            remedy = "Add this user to the bluetooth group, and pair the device if it asks for that."
            return DeviceError(Fault.FORBIDDEN, f"Bluetooth access to {self._settings.address} was refused", remedy)
        if "InProgress" in reason:
            remedy = "Stop other programs that scan, or reset it: `bluetoothctl power off`, then `power on`."
            return DeviceError(Fault.BUSY, "The Bluetooth adapter is busy", remedy)
        if isinstance(error, BleakBluetoothNotAvailableError | BleakDBusError | OSError | EOFError):
            remedy = "Plug in an adapter, install and start BlueZ (package bluez), and run `bluetoothctl power on`."
            return DeviceError(Fault.ABSENT, f"Bluetooth is not available ({reason})", remedy)
        return self._out_of_reach("" if isinstance(error, BleakDeviceNotFoundError) else f" ({error})")

    def _out_of_reach(self, detail: str = "") -> DeviceError:
        address = self._settings.address
        remedy = f"Switch it on, charge it and bring it near. End a leftover link: `bluetoothctl disconnect {address}`."
        return OutOfReach(Fault.ABSENT, f"The Bluetooth device {address} is out of reach{detail}", remedy)

    def _no_answer(self) -> DeviceError:
        cause = f"The Bluetooth device {self._settings.address} does not answer"
        return DeviceError(Fault.SILENT, cause, "Switch it off and on, and bring it near.")

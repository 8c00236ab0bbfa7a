"""A serial port: USB, a UART or Bluetooth RFCOMM."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Self

import serial
from pydantic import Field

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.validation import Strict
from biostation.drivers.links.usb_identity import UsbIdentity, serial_number_of
from biostation.drivers.wire import Wire

MOST_BYTES_AT_ONCE = 1 << 20
WRITE_DEADLINE_S = 2.0
READ_PAUSE_S = 0.002

if sys.platform == "win32":
    _PORT_ERRORS = (OSError,)
else:
    import termios

    _PORT_ERRORS = (OSError, termios.error)


Port = Annotated[str, Field(min_length=1)] | UsbIdentity


class SerialSettings(Strict):
    port: Port
    baud: int = Field(57_600, gt=0, le=4_000_000)


class SerialLink:
    """Holds `port` (a path, a pyserial URL or a USB identity) exclusively, at 8N1."""

    def __init__(self, port: Port, baud: int, wire: Wire | None = None) -> None:
        self._wire = wire or Wire()
        self._name = port = port.find("tty") if isinstance(port, UsbIdentity) else port
        try:
            self._port = serial.serial_for_url(port, baud, timeout=0, write_timeout=WRITE_DEADLINE_S, exclusive=True)
        except _PORT_ERRORS as error:
            raise _refusal(port, error) from None
        except ValueError as error:
            raise InputError(f"{port} cannot be opened: {error}", "Correct the port or the baud setting.") from None
        self._wire.serial_number = serial_number_of("tty", port)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(*_PORT_ERRORS):
            self._port.close()

    def receive(self) -> bytes:
        """All that has arrived, without waiting."""
        received = bytearray()
        with self._plugged_in():
            while len(received) < MOST_BYTES_AT_ONCE and (more := self._port.read(4096)):
                received += more
        if received:
            self._wire.received("", bytes(received))
        return bytes(received)

    def receive_within(self, timeout_s: float) -> bytes:
        """The next bytes, or none if the time passes first."""
        deadline = self._wire.now() + timeout_s
        while not (received := self.receive()) and self._wire.now() < deadline:
            self._wire.pause(READ_PAUSE_S)
        return received

    def receive_before(self, deadline_s: float) -> bytes:
        """The next bytes of an answer that is due. Endless noise cannot put the deadline off."""
        left_s = deadline_s - self._wire.now()
        if left_s > 0 and (received := self.receive_within(left_s)):
            return received
        cause = f"The device on {self._name} does not answer"
        raise DeviceError(Fault.SILENT, cause, "Check its power, its wiring and the baud setting.")

    def send(self, data: bytes, *, secret: bool = False) -> None:
        self._wire.sent("", data, secret=secret)
        with self._plugged_in():
            self._port.write(data)

    def set_baud(self, baud: int) -> None:
        self._wire.sent("baud", str(baud).encode())
        with self._plugged_in():
            self._port.baudrate = baud

    @contextmanager
    def _plugged_in(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException:
            raise DeviceError(Fault.SILENT, f"{self._name} takes no data", "Unplug it and plug it in again.") from None
        except _PORT_ERRORS:
            remedy = "Plug it in again. If it was not unplugged, stop the other program that reads the port."
            raise DeviceError(Fault.ABSENT, f"The device on {self._name} is gone", remedy) from None


def _refusal(port: str, error: Exception) -> DeviceError:
    match getattr(error, "errno", None):
        case errno.EACCES | errno.EPERM:
            remedy = "Add this user to the port's group (usually dialout) and log in again."
            return DeviceError(Fault.FORBIDDEN, f"This user may not open {port}", remedy)
        case errno.EBUSY | errno.EAGAIN:
            remedy = f"Stop it; `fuser -v {port}` names it. ModemManager often probes new ports."
            return DeviceError(Fault.BUSY, f"{_holder(port)} holds {port}", remedy)
    remedy = "Plug the device in, and set port to its name under /dev/serial/by-id."
    return DeviceError(Fault.ABSENT, f"There is no serial device at {port}", remedy)


def _holder(port: str) -> str:
    """The system shows only this user's own programs."""
    node, holders = Path(port).resolve(), set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if any(descriptor.resolve() == node for descriptor in (process / "fd").iterdir()):
                holders.add(f"{(process / 'comm').read_text().strip()}, process {process.name}")
    return f"Another program ({'; '.join(sorted(holders))})" if holders else "Another program"

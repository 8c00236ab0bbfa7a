"""A vendor-class USB device, over pyusb."""

import errno
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import usb.core
import usb.util

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.wire import Wire

VENDOR_IN = 0xC0
INTERFACE = 0
DEADLINE_MS = 1500
PIECE_BYTES = 16_384
CONTROL = "control"
SETUP_PACKET = struct.Struct("<BBHHH")


class UsbLink:
    """Holds the one device with these ids inside its `with` block. `backend` is a simulator's, or None for libusb."""

    def __init__(self, name: str, vendor: int, product: int, backend: Any, wire: Wire | None = None) -> None:
        self._wire = wire or Wire()
        self._name, self._vendor, self._product, self._backend = name, vendor, product, backend

    def __enter__(self) -> Self:
        self._device = self._find()
        try:
            with self._explained():
                self._device.set_configuration()
                usb.util.claim_interface(self._device, INTERFACE)
        except DeviceError:
            self.__exit__()
            raise
        with suppress(usb.core.USBError, ValueError):  # ValueError: it has no strings
            self._wire.serial_number = self._device.serial_number
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(usb.core.USBError):
            usb.util.dispose_resources(self._device)

    def ask(self, request: int, value: int, index: int, length: int) -> bytes:
        self._wire.sent(CONTROL, SETUP_PACKET.pack(VENDOR_IN, request, value, index, length))
        with self._explained():
            reply = bytes(self._device.ctrl_transfer(VENDOR_IN, request, value, index, length, DEADLINE_MS))
        self._wire.received(CONTROL, reply)
        return reply

    def send(self, endpoint: int, data: bytes) -> None:
        self._wire.sent(f"{endpoint:#04x}", data)
        with self._explained():
            if self._device.write(endpoint, data, DEADLINE_MS) < len(data):
                raise self._no_answer()

    def receive(self, endpoint: int, length: int) -> bytes:
        """Fewer than `length` bytes if the device stops early."""
        received = bytearray()
        with self._explained(), suppress(usb.core.USBTimeoutError):
            while len(received) < length and (piece := self._device.read(endpoint, PIECE_BYTES, DEADLINE_MS)):
                received += piece
        self._wire.received(f"{endpoint:#04x}", bytes(received))
        return bytes(received)

    def _find(self) -> Any:
        try:
            with self._explained():
                ids = {"idVendor": self._vendor, "idProduct": self._product}
                found = list(usb.core.find(find_all=True, backend=self._backend, **ids))
        except usb.core.NoBackendError:
            raise DeviceError(Fault.ABSENT, "The libusb library is missing", "Install libusb-1.0-0.") from None
        if not found:
            raise self._absent()
        if len(found) > 1:
            cause = f"{len(found)} {self._name} sensors are plugged in, and nothing tells them apart"
            raise DeviceError(Fault.PROTOCOL, cause, "Leave only one plugged in.")
        return found[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except usb.core.USBError as error:
            raise self._explain(error.errno) from None

    def _explain(self, code: int | None) -> DeviceError:
        match code:
            case errno.EACCES | errno.EPERM:
                ids = f'ATTR{{idVendor}}=="{self._vendor:04x}", ATTR{{idProduct}}=="{self._product:04x}"'
                remedy = f'Add the udev rule `SUBSYSTEM=="usb", {ids}, GROUP="plugdev"`, join that group, and replug.'
                return DeviceError(Fault.FORBIDDEN, f"This user may not open the {self._name}", remedy)
            case errno.EBUSY:
                remedy = "Stop that program, or unload the kernel driver that `lsusb -t` names."
                return DeviceError(Fault.BUSY, f"Another program or a kernel driver holds the {self._name}", remedy)
            case errno.ETIMEDOUT:
                return self._no_answer()
            case errno.EPIPE | errno.EOVERFLOW:
                return DeviceError(Fault.PROTOCOL, f"The {self._name} refused a request", "Unplug it and plug it in.")
        return self._absent()

    def _absent(self) -> DeviceError:
        remedy = f"Plug it in, and check that `lsusb` lists {self._vendor:04x}:{self._product:04x}."
        return DeviceError(Fault.ABSENT, f"The {self._name} is not plugged in", remedy)

    def _no_answer(self) -> DeviceError:
        return DeviceError(Fault.SILENT, f"The {self._name} does not answer", "Plug it into a port that gives 500 mA.")

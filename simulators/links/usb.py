"""The device's end of a USB cable, as a backend for pyusb."""

import errno
import os
import struct
from array import array
from collections import deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Self

from usb.backend import IBackend
from usb.core import USBError, USBTimeoutError
from usb.util import ENDPOINT_TYPE_BULK

from biostation.core.settings.simulator import FaultKind

DEVICE_FIELDS = (
    "bLength bDescriptorType bcdUSB bDeviceClass bDeviceSubClass bDeviceProtocol bMaxPacketSize0 "
    "idVendor idProduct bcdDevice iManufacturer iProduct iSerialNumber bNumConfigurations"
)


class _Descriptor(SimpleNamespace):
    def __getattr__(self, _: str) -> int:
        return 0  # pyusb copies every standard field, and most do not matter


class UsbDevice(IBackend):  # type: ignore[misc]  # pyusb has no types
    """One interface with bulk endpoints, plugged in inside its `with` block.

    `on_request` gets a control request's code, value, index and length. Bulk reads are served from `to_host`.
    """

    def __init__(
        self,
        descriptor: bytes,
        endpoints: tuple[int, ...],
        on_request: Callable[[int, int, int, int], bytes],
        on_write: Callable[[bytes], None],
    ) -> None:
        self._fields = dict(zip(DEVICE_FIELDS.split(), struct.unpack("<BBHBBBBHHHBBBB", descriptor), strict=True))
        self._endpoints, self._on_request, self._on_write = endpoints, on_request, on_write
        self.to_host: deque[bytes] = deque()
        self.permitted = True
        self._plugged_in = False
        self._holder: object | None = None

    def refusing(self, refusal: FaultKind | None) -> Self:
        self.permitted = refusal is not FaultKind.DENIED
        self._holder = object() if refusal is FaultKind.BUSY else None
        return self

    def __enter__(self) -> Self:
        self._plugged_in = True
        return self

    def __exit__(self, *_: object) -> None:
        self._plugged_in, self._holder = False, None
        self.to_host.clear()

    def enumerate_devices(self) -> list[Self]:
        return [self] if self._plugged_in else []

    def get_device_descriptor(self, device: Self) -> _Descriptor:
        return _Descriptor(**self._fields)

    def get_configuration_descriptor(self, device: Self, configuration: int) -> _Descriptor:
        return _Descriptor(bNumInterfaces=1, bConfigurationValue=1)

    def get_interface_descriptor(self, device: Self, interface: int, alternate: int, configuration: int) -> _Descriptor:
        if interface or alternate:
            raise IndexError
        return _Descriptor(bNumEndpoints=len(self._endpoints))

    def get_endpoint_descriptor(self, device: Self, endpoint: int, *_: int) -> _Descriptor:
        return _Descriptor(bEndpointAddress=self._endpoints[endpoint], bmAttributes=ENDPOINT_TYPE_BULK)

    def open_device(self, device: Self) -> object:
        _require(self.permitted, errno.EACCES)
        return object()

    def close_device(self, handle: object) -> None:
        if self._holder is handle:
            self._holder = None

    def set_configuration(self, handle: object, configuration: int) -> None:
        _require(self._holder is None, errno.EBUSY)

    def claim_interface(self, handle: object, interface: int) -> None:
        _require(self._holder is None, errno.EBUSY)
        self._holder = handle

    def release_interface(self, handle: object, interface: int) -> None:
        self.close_device(handle)

    def ctrl_transfer(
        self, handle: object, kind: int, code: int, value: int, index: int, buffer: "array[int]", timeout_ms: int
    ) -> int:
        _require(self._plugged_in, errno.ENODEV)
        return _fill(buffer, self._on_request(code, value, index, len(buffer)))

    def bulk_write(self, handle: object, endpoint: int, interface: int, data: "array[int]", timeout_ms: int) -> int:
        _require(self._plugged_in, errno.ENODEV)
        self._on_write(bytes(data))
        return len(data)

    def bulk_read(self, handle: object, endpoint: int, interface: int, buffer: "array[int]", timeout_ms: int) -> int:
        _require(self._plugged_in, errno.ENODEV)
        try:
            piece = self.to_host.popleft()
        except IndexError:
            raise USBTimeoutError(os.strerror(errno.ETIMEDOUT), errno=errno.ETIMEDOUT) from None
        return _fill(buffer, piece)


def _require(condition: bool, code: int) -> None:
    if not condition:
        raise USBError(os.strerror(code), errno=code)


def _fill(buffer: "array[int]", data: bytes) -> int:
    _require(len(data) <= len(buffer), errno.EOVERFLOW)
    memoryview(buffer)[: len(data)] = data
    return len(data)

"""RealSense cameras. Only their library knows the serial number that the driver goes by."""

from collections.abc import Callable, Iterable
from typing import Any

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.discovery.found import Found, printable
from biostation.drivers.discovery.wired import REALSENSE_PRODUCTS, usb_devices
from biostation.drivers.realsense import load_realsense, refusal


def depth_cameras(backend: Callable[[], Iterable[Any]] | None = None) -> list[Found]:
    """`backend` lists a simulator's devices, as in the driver's settings."""
    if not backend and not usb_devices(*REALSENSE_PRODUCTS):
        return []
    rs = load_realsense()
    try:
        listed = (backend or rs.context().query_devices)()
        names = {each.get_info(rs.camera_info.serial_number): each.get_info(rs.camera_info.name) for each in listed}
    except RuntimeError as error:
        raise refusal(error) from None
    if not names:
        cause = "A RealSense is plugged in, but its library does not see it"
        raise DeviceError(Fault.FORBIDDEN, cause, "Run this as root, or as a member of video and plugdev.")
    return [
        Found("usb", serial, printable(name), "realsense", {"serial": serial}, serial) for serial, name in names.items()
    ]

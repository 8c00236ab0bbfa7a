"""Serial ports, cameras and USB sensors, as Linux lists them. No device is opened."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from biostation.drivers.discovery.found import Found, printable
from biostation.drivers.links import usb_identity
from biostation.drivers.links.usb_identity import UsbIdentity, attribute, identify, node_names
from biostation.drivers.palmsecure import requests as palmsecure

REALSENSE_PRODUCTS = ("8086:0ad3", "8086:0b07", "8086:0b3a", "8086:0b5b", "8086:0b5c")
PALMSECURE_PRODUCT = f"{palmsecure.VENDOR:04x}:{palmsecure.PRODUCT:04x}"
INFRARED_NAME = re.compile(r"\b(n?ir|infra-?red)\b", re.IGNORECASE)
FEWEST_SERIAL_CHARACTERS = 5  # different ones
NO_UART = (None, "0")  # the type of a console, and of the spare ttyS ports that a kernel always makes


def serial_ports() -> Iterator[Found]:
    """Our serial sensors sit behind ordinary bridges, whose ids and serial numbers say nothing of what is behind."""
    for node in _usb_nodes("tty"):
        yield Found("serial", node.path, node.description, None, {"port": node.identity}, twin=node.twin)
    for name in node_names("tty"):
        uart, path = usb_identity.CLASSES / "tty" / name, str(usb_identity.NODES / name)
        if name.startswith("rfcomm"):
            yield Found("serial", path, "Bluetooth serial port", None, {"port": path})
        elif attribute(uart, "type") not in NO_UART and not identify(uart):
            yield Found("serial", path, "built-in serial port", None, {"port": path})


def cameras() -> Iterator[Found]:
    """A RealSense has video nodes too, which are its library's business."""
    for node in _usb_nodes("video4linux"):
        if node.usb.product not in REALSENSE_PRODUCTS:
            driver = "infrared-camera" if INFRARED_NAME.search(node.description) else "colour-camera"
            yield Found(
                "camera", node.path, node.description, driver, {"device": node.identity}, node.serial, node.twin
            )


def palm_sensors() -> Iterator[Found]:
    plugged_in = usb_devices(PALMSECURE_PRODUCT)
    for device in plugged_in:
        yield Found("usb", device.name, "Fujitsu PalmSecure", "palmsecure", {}, twin=len(plugged_in) > 1)


def usb_devices(*products: str) -> list[Path]:
    devices = sorted(_usb_bus().glob("*"))
    return [each for each in devices if f"{attribute(each, 'idVendor')}:{attribute(each, 'idProduct')}" in products]


@dataclass(frozen=True)
class _Node:
    path: str
    description: str
    usb: UsbIdentity
    twin: bool

    @property
    def serial(self) -> str | None:
        """Cheap devices all carry the same one, such as 0001 or 01.00.00."""
        is_its_own = not self.twin and len(set(self.usb.serial or "")) >= FEWEST_SERIAL_CHARACTERS
        return self.usb.serial if is_its_own else None

    @property
    def identity(self) -> dict[str, object]:
        """With a serial number it may move to any socket. Without, the socket is all that tells it."""
        return self.usb.model_dump(exclude={"socket" if self.serial else "serial"})


def _usb_nodes(kind: str) -> Iterator[_Node]:
    nodes = [usb_identity.CLASSES / kind / name for name in node_names(kind)]
    present = {node: usb for node in nodes if (usb := identify(node))}
    for node, usb in present.items():
        name = printable(attribute(node, "name") or attribute(_usb_bus() / str(usb.socket), "product"))
        twin = sum(_alike(usb, other) for other in present.values()) > 1
        yield _Node(str(usb_identity.NODES / node.name), f"{name} ({usb.product})".strip(), usb, twin)


def _alike(one: UsbIdentity, other: UsbIdentity) -> bool:
    return (one.product, one.serial, one.interface) == (other.product, other.serial, other.interface)


def _usb_bus() -> Path:
    return usb_identity.CLASSES.parent / "bus" / "usb" / "devices"

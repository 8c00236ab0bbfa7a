"""Finds a serial port or a camera by what it is, since its name under /dev follows the order of plugging in."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from biostation.core.errors import DeviceError, Fault
from biostation.core.validation import Strict

CLASSES = Path("/sys/class")
NODES = Path("/dev")


class UsbIdentity(Strict):
    """Every key that is given must match."""

    product: str | None = Field(None, pattern=r"^[0-9a-f]{4}:[0-9a-f]{4}$")  # as lsusb prints it
    serial: str | None = None
    interface: int | None = Field(None, ge=0)  # tells the colour and infrared halves of one camera apart
    socket: str | None = None  # such as "1-2.3", for twins without serial numbers

    @model_validator(mode="after")
    def _says_enough(self) -> Self:
        if not (self.product or self.serial or self.socket):
            raise ValueError("give product, serial or socket")
        return self

    def __str__(self) -> str:
        """As it is written in station.toml."""
        return "{" + ", ".join(f"{key} = {value!r}" for key, value in self if value is not None) + "}"

    def find(self, kind: Literal["tty", "video4linux"]) -> str:
        """The path of the one node that matches now."""
        present = {name: identity for name in node_names(kind) if (identity := identify(CLASSES / kind / name))}
        found = [name for name, identity in present.items() if self.fits(identity)]
        if len(found) == 1:
            return str(NODES / found[0])
        if found:
            remedy = f"Name one of them in full: {' or '.join(str(present[name]) for name in found)}."
            raise DeviceError(Fault.PROTOCOL, f"{len(found)} USB devices match {self}", remedy)
        others = " or ".join(map(str, present.values()))
        remedy = f"Plug it in. If it was moved or replaced, name it anew: {others}." if others else "Plug it in."
        raise DeviceError(Fault.ABSENT, f"No USB device matches {self}", remedy)

    def fits(self, other: "UsbIdentity") -> bool:
        return all(value in (None, getattr(other, key)) for key, value in self)


def serial_number_of(kind: Literal["tty", "video4linux", "sound"], node: str) -> str | None:
    """From the USB descriptor of the device behind a path under /dev, or a card such as "card1"."""
    identity = identify(CLASSES / kind / Path(node).resolve().name)
    return (identity and identity.serial) or None


def node_names(kind: str) -> list[str]:
    """A camera's nodes other than index 0 carry only metadata."""
    return sorted(node.name for node in (CLASSES / kind).glob("*") if attribute(node, "index") in (None, "0"))


def identify(node: Path) -> UsbIdentity | None:
    for folder in node.resolve().parents:
        if interface := attribute(folder, "bInterfaceNumber"):
            device = folder.parent
            return UsbIdentity.model_construct(
                product=f"{attribute(device, 'idVendor')}:{attribute(device, 'idProduct')}",
                serial=attribute(device, "serial"),
                interface=int(interface, 16),
                socket=device.name,
            )
    return None


def attribute(folder: Path, name: str) -> str | None:
    with suppress(OSError):  # it has none, or has just been unplugged
        return (folder / name).read_text(errors="replace").strip()
    return None

"""What discovery tells of a device."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Found:
    link: str  # "usb", "serial", "camera", "sound", "bluetooth" or "network"
    place: str  # where it is just now, as a person would type it
    description: str  # in the device's own words
    driver: str | None  # None if nothing tells which one fits
    identity: dict[str, object]  # the settings by which a driver finds it again, after a boot or a replug
    serial: str | None = None  # the sensor's own
    twin: bool = False  # another is plugged in that differs in nothing but its place


@dataclass
class Survey:
    found: list[Found] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # where it could not look, and why


def printable(words: str | None) -> str:
    """A device chooses its own name, and must not be able to steer a terminal with it."""
    return " ".join("".join(char if char.isprintable() else " " for char in words or "").split())

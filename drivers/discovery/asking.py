"""Speaks to a port or a host to learn what is there. Only ever to one that the user has named."""

from dataclasses import replace
from urllib.parse import urlsplit

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.drivers import make_driver
from biostation.drivers.discovery.found import Found, printable

# In the order of asking: the MR100 is only listened to, and a WitMotion is told to change its speed.
SERIAL_DRIVERS: dict[str, dict[str, object]] = {
    "mr100": {},
    "r503": {},
    "xg-vein": {"unit": "unknown"},
    "witmotion-serial": {},
}
LISTENING_S = 2.0


def probed(port: Found) -> Found:
    """The port with the driver that its device answers to, at factory settings."""
    answering = (driver for driver in SERIAL_DRIVERS if _answers(driver, port.place))
    return replace(port, driver=next(answering, None))


def eye_tracker(address: str) -> Found:
    """The Gazepoint server at HOST or HOST:PORT."""
    settings = host_and_port(address)
    with make_driver("gazepoint", settings) as driver:
        return Found("network", address, printable(driver.device_model), "gazepoint", settings)


def host_and_port(address: str) -> dict[str, object]:
    """As settings. The port is left out if it is not given."""
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.netloc == address and not parts.username:
            return {"host": parts.hostname} | ({} if parts.port is None else {"port": parts.port})
    except ValueError:
        pass
    raise InputError(f"{address!r} is no address", "Give HOST or HOST:PORT, with an IPv6 address in brackets.")


def _answers(name: str, port: str) -> bool:
    try:
        with make_driver(name, {"port": port, **SERIAL_DRIVERS[name]}) as driver:
            return name != "mr100" or driver.read(LISTENING_S) is not None  # the others are greeted as they open
    except DeviceError as error:
        if error.fault in (Fault.SILENT, Fault.PROTOCOL):
            return False
        raise

"""Tells a simulator from a device, also where station.toml presents it as one."""

import re
from pathlib import Path

from biostation.drivers import Driver

PSEUDO_TERMINAL = re.compile(r"/dev/(pts/|ttys)\d+")
LOCAL_URL = re.compile(r"(?i)(loop|spy|alt)://|\w+://(localhost|127\.|0\.0\.0\.0|\[::1?\]|:)")  # pyserial's


def meets_simulator(driver: Driver) -> bool:
    """It guards against mistakes. Whoever can write station.toml can still build a device that lies."""
    places = (getattr(driver.settings, name, None) for name in ("port", "device"))
    return (
        "simulated" in driver.device_model.lower()
        or getattr(driver.settings, "backend", None) is not None
        or any(_is_a_program(place) for place in places if isinstance(place, str))
    )


def _is_a_program(place: str) -> bool:
    if LOCAL_URL.match(place):
        return True
    try:
        return bool(PSEUDO_TERMINAL.fullmatch(str(Path(place).resolve()))) or Path(place).is_socket()
    except (OSError, ValueError, RuntimeError):  # nothing can be opened there either
        return False

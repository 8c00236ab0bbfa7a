"""Finds what is plugged in or in radio range, which driver fits it, and how to find it again."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from biostation.core.errors import DeviceError
from biostation.drivers.discovery.asking import eye_tracker, probed
from biostation.drivers.discovery.depth import depth_cameras
from biostation.drivers.discovery.found import Found, Survey
from biostation.drivers.discovery.radio import wireless_sensors
from biostation.drivers.discovery.sound import microphones
from biostation.drivers.discovery.wired import cameras, palm_sensors, serial_ports

__all__ = ["USUAL_SCAN_S", "Found", "Survey", "discover", "serial_port_at"]

USUAL_SCAN_S = 4.0


def discover(*, scan_s: float = USUAL_SCAN_S, probe: Sequence[str] = (), gazepoint: str | None = None) -> Survey:
    """Nothing is sent to any port or host but those in `probe` and `gazepoint`, whose faults are raised."""
    survey = Survey()
    searches: list[Callable[[], Iterable[Found]]] = [cameras, depth_cameras, microphones, palm_sensors, serial_ports]
    if scan_s:
        searches.append(partial(wireless_sensors, scan_s))
    for search in searches:
        try:
            survey.found += search()
        except DeviceError as error:
            survey.notes.append(str(error))
    for path in probe:
        port = probed(serial_port_at(path, survey.found))
        survey.found = [each for each in survey.found if each.place != port.place] + [port]
        if not port.driver:
            survey.notes.append(f"No known sensor answers on {path}. Check its power, its wiring and its speed.")
    if gazepoint:
        survey.found.append(eye_tracker(gazepoint))
    return survey


def serial_port_at(path: str, found: Iterable[Found]) -> Found:
    """The listed port that a path or a link leads to, else one that is known by that path alone."""
    listed = (each for each in found if each.link == "serial" and Path(each.place).resolve() == Path(path).resolve())
    return next(listed, Found("serial", path, "serial port", None, {"port": path}))

"""The devices of a simulated station: one for each trait, a little out of true as new sensors are."""

import secrets
from importlib.util import find_spec
from typing import Any

from biostation.simulators.flaws import USUAL_FLAWS
from biostation.workflows.setup.changes import Changes

DRIVERS = ("neo-pen", "microphone", "mr100", "colour-camera", "realsense", "gazepoint", "palmsecure", "r503")


def simulated_devices(changes: Changes) -> dict[str, dict[str, Any]]:
    """Each is named after its driver, and has a serial number that no other station's has."""
    devices = {driver: {"driver": driver, "simulator": _simulator(driver)} for driver in DRIVERS}
    if not find_spec("pyrealsense2"):
        del devices["realsense"]
        changes.left_to_do.append("There is no simulated depth camera: that needs the extra `realsense`.")
    return devices


def _simulator(driver: str) -> dict[str, Any]:
    return {"serial": f"SIM-{secrets.token_hex(4)}", "flaws": USUAL_FLAWS.get(driver)}

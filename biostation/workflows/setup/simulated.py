"""The devices of a simulated station: one for each trait, a little out of true as new sensors are."""

import secrets
from importlib.util import find_spec
from typing import Any

from biostation.workflows.setup.changes import Changes

FLAWS: dict[str, dict[str, object]] = {
    "neo-pen": {"pressure_range": [0.03, 0.9]},
    "microphone": {"gain_db": -2.0},
    "mr100": {"accelerometer_bias_g": [0.03, -0.02, 0.04], "accelerometer_gain": [1.02, 0.985, 1.01]},
    "colour-camera": {"lens_distortion": -0.08},
    "realsense": {"scale": 1.012, "offset_mm": 3.0},
    "gazepoint": {"offset_px": [22.0, -15.0]},
    "palmsecure": {"vignetting": 0.2, "dead_pixels": 5},
    "r503": {},
}


def simulated_devices(changes: Changes) -> dict[str, dict[str, Any]]:
    """Each is named after its driver, and has a serial number that no other station's has."""
    flaws = dict(FLAWS)
    if not find_spec("pyrealsense2"):
        del flaws["realsense"]
        changes.left_to_do.append("There is no simulated depth camera: that needs the extra `realsense`.")
    return {
        driver: {"driver": driver, "simulator": {"serial": f"SIM-{secrets.token_hex(4)}", "flaws": its_flaws}}
        for driver, its_flaws in flaws.items()
    }

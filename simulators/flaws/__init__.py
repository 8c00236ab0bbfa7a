"""Known errors for a simulated sensor, which a calibration should find: the `flaws` of its table in station.toml."""

from collections.abc import Callable, Mapping
from typing import Any

from biostation.core.errors import InputError
from biostation.core.samples import Audio, DepthImage, GazeTrace, Image, Motion, PenTrace, Sample
from biostation.core.validation import validated
from biostation.simulators.flaws.frames import DepthFlaws, PictureFlaws
from biostation.simulators.flaws.series import GazeFlaws, MotionFlaws, PenFlaws, SoundFlaws

__all__ = ["USUAL_FLAWS", "flaw_of"]

_ACCELEROMETER = {"accelerometer_bias_g": [0.03, -0.02, 0.04], "accelerometer_gain": [1.02, 0.98, 1.01]}
_VEIN = {"vignetting": 0.2, "dead_pixels": 12}
USUAL_FLAWS: Mapping[str, dict[str, Any]] = {
    "neo-pen": {"pressure_range": [0.05, 0.9]},
    "metawear-pen": {**_ACCELEROMETER, "gyroscope_bias_dps": [0.8, -0.5, 0.3], "gyroscope_gain": [1.02, 0.99, 0.98]},
    "microphone": {"gain_db": -3.0},
    "mr100": _ACCELEROMETER,
    "colour-camera": {"lens_distortion": -0.08},
    "infrared-camera": _VEIN,
    "realsense": {"scale": 1.015, "offset_mm": -4.0},
    "gazepoint": {"offset_px": [25.0, -18.0]},
    "palmsecure": _VEIN,
    "witmotion-serial": _ACCELEROMETER,
    "witmotion-ble": _ACCELEROMETER,
}
"""By driver: invented, but of the size that a cheap, healthy sensor has."""

_FLAWS: Mapping[type[Sample], Any] = {
    Motion: MotionFlaws,
    Audio: SoundFlaws,
    GazeTrace: GazeFlaws,
    PenTrace: PenFlaws,
    Image: PictureFlaws,
    DepthImage: DepthFlaws,
}


def flaw_of(values: Mapping[str, object], plays: type[Sample], seed: int = 0) -> Callable[[Sample], Sample]:
    """What a sensor of this kind of sample reads, given the truth. The seed places dead pixels."""
    if plays not in _FLAWS:
        raise InputError("This simulator can have no flaws", "Take them out of its table.")
    seeded = {"seed": seed} if plays is Image else {}
    flaw: Callable[[Sample], Sample] = validated(_FLAWS[plays], {**seeded, **values}, "The simulator's flaws")
    return flaw

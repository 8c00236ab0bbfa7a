"""One calibration of one sensor, with the evidence for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from pydantic import AwareDatetime, Field

from biostation.core.validation import Strict
from biostation.drivers.corrections.frames import CameraCorrection, DepthCorrection, VeinCorrection
from biostation.drivers.corrections.series import GazeCorrection, ImuCorrection, MicrophoneCorrection, PenCorrection

# In the order in which they are applied: dead pixels are mended before a lens's correction moves them.
Kind: TypeAlias = Literal["imu", "vein", "camera", "depth", "gaze", "microphone", "pen"]
AnyCorrection: TypeAlias = Annotated[
    ImuCorrection
    | VeinCorrection
    | CameraCorrection
    | DepthCorrection
    | GazeCorrection
    | MicrophoneCorrection
    | PenCorrection,
    Field(discriminator="kind"),
]

KIND_OF_DRIVER: Mapping[str, Kind] = {
    "neo-pen": "pen",
    "metawear-pen": "imu",
    "microphone": "microphone",
    "mr100": "imu",
    "colour-camera": "camera",
    "infrared-camera": "vein",
    "realsense": "depth",
    "gazepoint": "gaze",
    "palmsecure": "vein",
    "witmotion-serial": "imu",
    "witmotion-ble": "imu",
}
"""The calibration that each device needs. The closed units need none."""


class Check(Strict):
    """A measured figure. Without limits it is only for the record."""

    name: str
    value: float
    unit: str = ""
    least: float | None = None
    most: float | None = None
    remedy: str = ""  # if it is outside them
    most_drift: float | None = None  # from one calibration to the next

    @property
    def passed(self) -> bool:
        return (self.least is None or self.value >= self.least) and (self.most is None or self.value <= self.most)

    @property
    def measured(self) -> str:
        return f"{self.value:.{6 if abs(self.value) >= 1000 else 4}g} {self.unit}".rstrip()

    @property
    def tolerance(self) -> str:
        match self.least, self.most:
            case None, None:
                return ""
            case None, most:
                limits = f"at most {most:g}"
            case least, None:
                limits = f"at least {least:g}"
            case least, most:
                limits = f"{least:g} to {most:g}"
        return f"{limits} {self.unit}".rstrip()


class Series(Strict):
    """One plot: named sets of (x, y) points."""

    title: str
    x_label: str
    y_label: str
    points: dict[str, list[tuple[float, float]]]
    joined: bool = False  # lines, not dots
    picture: bool = False  # places in a picture or on a screen: equal scales, and y grows downward


@dataclass(frozen=True)
class Sensor:
    """One physical unit, wherever it is plugged in and whatever station.toml calls it."""

    driver: str
    serial: str


class SensorCalibration(Strict):
    format: Literal[1] = 1
    sensor: Sensor | None = None  # known once it is stored
    version: int = 0  # counts from 1 for each sensor and kind; 0 until it is stored
    made_at: AwareDatetime
    source: Literal["live", "simulated", "files"]
    method: str
    correction: AnyCorrection | None  # None if there was too little to fit
    kind: Kind
    checks: list[Check]
    series: list[Series] = Field(default_factory=list)
    compared_with: int | None = None  # the version that was in use before
    drift: list[Check] = Field(default_factory=list)  # changes since then; too large a one is a warning

    @property
    def passed(self) -> bool:
        return self.correction is not None and all(check.passed for check in self.checks)

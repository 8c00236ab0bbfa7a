"""The table [devices.NAME.simulator.flaws]: known errors of a simulated sensor. Each uses the keys of its own kind."""

from typing import Annotated

from pydantic import Field

from biostation.core.validation import Strict

Gain = Annotated[float, Field(gt=0, le=100)]


class FlawSettings(Strict):
    clock_skew_ppm: float = Field(0, ge=-100_000, le=100_000)  # above 0, the device's clock runs fast
    accelerometer_bias_g: tuple[float, float, float] = (0, 0, 0)
    accelerometer_gain: tuple[Gain, Gain, Gain] = (1, 1, 1)
    gyroscope_bias_dps: tuple[float, float, float] = (0, 0, 0)
    gyroscope_gain: tuple[Gain, Gain, Gain] = (1, 1, 1)
    misalignment_deg: float = Field(0, ge=-20, le=20)  # by which each two axes are closer than a right angle
    lens_distortion: float = Field(0, ge=-0.3, le=0.3)  # OpenCV's k1; below 0 is a barrel
    vignetting: float = Field(0, ge=0, lt=1)  # the share of the light that is lost in the corners
    exposure: Gain = 1
    dead_pixels: int = Field(0, ge=0, le=100_000)  # half are black and half white
    depth_scale: Gain = 1
    depth_offset_mm: float = 0
    gaze_offset_px: tuple[float, float] = (0, 0)
    gaze_scale: Gain = 1  # about the screen's centre
    gain_db: float = Field(0, ge=-100, le=100)  # of a microphone
    pressure_range: tuple[float, float] = (0, 1)  # what a pen reads at no force and at its greatest

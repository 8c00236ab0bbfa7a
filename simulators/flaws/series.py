"""Flaws of the sensors that give a run of readings."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from biostation.core.samples import Audio, Floats, GazeTrace, Motion, PenTrace
from biostation.core.validation import Strict

Gain = Annotated[float, Field(gt=0, le=100)]


class MotionFlaws(Strict):
    accelerometer_bias_g: tuple[float, float, float] = (0, 0, 0)
    accelerometer_gain: tuple[Gain, Gain, Gain] = (1, 1, 1)
    gyroscope_bias_dps: tuple[float, float, float] = (0, 0, 0)
    gyroscope_gain: tuple[Gain, Gain, Gain] = (1, 1, 1)
    misalignment_deg: float = Field(0, ge=-20, le=20)  # by which each two axes are closer than a right angle

    def __call__(self, truth: Motion) -> Motion:
        acceleration = truth.acceleration_g @ self._axes * self.accelerometer_gain + self.accelerometer_bias_g
        if truth.rotation_dps is None:
            return Motion(truth.time_s, acceleration)
        rotation = truth.rotation_dps @ self._axes * self.gyroscope_gain + self.gyroscope_bias_dps
        return Motion(truth.time_s, acceleration, rotation)

    @cached_property
    def _axes(self) -> Floats:
        lean = np.tan(np.radians(self.misalignment_deg) / 2)
        return np.asarray(np.where(np.eye(3), 1, lean) / np.sqrt(1 + 2 * lean**2))


class SoundFlaws(Strict):
    gain_db: float = Field(0, ge=-100, le=100)

    def __call__(self, truth: Audio) -> Audio:
        return replace(truth, waveform=truth.waveform * np.float32(10 ** (self.gain_db / 20)))


class GazeFlaws(Strict):
    offset_px: tuple[float, float] = (0, 0)
    scale: Gain = 1  # from the screen's top left

    def __call__(self, truth: GazeTrace) -> GazeTrace:
        return replace(truth, position_px=truth.position_px * self.scale + self.offset_px)


class PenFlaws(Strict):
    pressure_range: tuple[float, float] = (0, 1)  # what the pen reads at no force and at its greatest

    def __call__(self, truth: PenTrace) -> PenTrace:
        if truth.pressure is None:
            return truth
        return replace(truth, pressure=np.interp(truth.pressure, (0, 1), self.pressure_range).clip(0, 1))

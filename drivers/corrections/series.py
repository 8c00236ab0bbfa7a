"""Corrections for the sensors that give a run of readings."""

from dataclasses import replace
from typing import Literal, Self, TypeAlias

import numpy as np
from pydantic import Field

from biostation.core.samples import Audio, Floats, GazeTrace, Motion, PenTrace
from biostation.core.validation import Strict

Vector: TypeAlias = tuple[float, float, float]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]

FIRM_PRESSURE = 0.9
LIGHTEST_PRESSURE = 1e-3  # 0 would mean that the pen is lifted


class Triad(Strict):
    """Three axes that read `response @ truth + bias`."""

    response: Matrix
    bias: Vector

    @classmethod
    def of(cls, response: Floats, bias: Floats) -> Self:
        return cls(response=response.tolist(), bias=bias.tolist())

    @property
    def gains(self) -> Floats:
        return np.asarray(np.linalg.norm(self.response, axis=1))

    def truth(self, readings: Floats) -> Floats:
        return np.asarray((readings - self.bias) @ np.linalg.inv(self.response).T)


class ImuCorrection(Strict):
    kind: Literal["imu"] = "imu"
    accelerometer: Triad
    gyroscope: Triad | None = None
    rotation_per_g: Matrix = ((0, 0, 0), (0, 0, 0), (0, 0, 0))  # what the gyroscope reads from acceleration alone
    clock_rate: float = Field(default=1.0, gt=0)  # the device's seconds in a true one
    in_counts: bool = False  # fitted to a file of raw counts, and so of no use to a driver, which gives g

    def apply(self, sample: Motion) -> Motion:
        acceleration, rotation = self.accelerometer.truth(sample.acceleration_g), sample.rotation_dps
        if self.gyroscope and rotation is not None:
            rotation = self.gyroscope.truth(rotation - acceleration @ np.transpose(self.rotation_per_g))
        return Motion(sample.time_s / self.clock_rate, acceleration, rotation)


class GazeCorrection(Strict):
    kind: Literal["gaze"] = "gaze"
    affine: tuple[Vector, Vector]  # from (x, y, 1) to the true x and y

    def apply(self, sample: GazeTrace) -> GazeTrace:
        affine = np.array(self.affine)
        return replace(sample, position_px=sample.position_px @ affine[:, :2].T + affine[:, 2])


class PenCorrection(Strict):
    kind: Literal["pen"] = "pen"
    lightest: float  # what the pen reads as it touches the paper
    span: float = Field(gt=0)  # from there to a firm stroke

    def apply(self, sample: PenTrace) -> PenTrace:
        return sample if sample.pressure is None else replace(sample, pressure=self.mapped(sample.pressure))

    def mapped(self, pressure: Floats) -> Floats:
        return np.maximum((pressure - self.lightest) * (FIRM_PRESSURE / self.span), LIGHTEST_PRESSURE)


class MicrophoneCorrection(Strict):
    kind: Literal["microphone"] = "microphone"
    gain_db: float
    clock_rate: float = Field(default=1.0, gt=0)  # the true sample rate over the stated one

    def apply(self, sample: Audio) -> Audio:
        """The sound is given its true rate. Whatever needs another one resamples it, as it does a file's."""
        waveform = np.clip(sample.waveform * np.float32(10 ** (self.gain_db / 20)), -1, 1)
        return Audio(waveform, round(sample.rate_hz * self.clock_rate))

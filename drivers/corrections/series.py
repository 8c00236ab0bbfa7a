"""Corrections for the sensors that give a run of readings."""

from dataclasses import replace
from typing import Literal

import numpy as np
import soxr
from numpy.typing import NDArray
from pydantic import Field

from biostation.core.samples import Audio, Floats, GazeTrace, Motion, PenTrace
from biostation.core.validation import Strict
from biostation.drivers.chunk import Chunk
from biostation.drivers.corrections.correction import Correction, Corrector, Matrix, Vector

FIRM_PRESSURE = 0.9
LIGHTEST_PRESSURE = 1e-3  # 0 would mean that the pen is lifted


class Triad(Strict):
    """Three axes that read `response @ truth + bias`."""

    response: Matrix
    bias: Vector

    @property
    def gains(self) -> Floats:
        return np.asarray(np.linalg.norm(self.response, axis=1))

    def truth(self, readings: Floats) -> Floats:
        return np.asarray((readings - self.bias) @ np.linalg.inv(self.response).T)


class ImuCorrection(Correction):
    kind: Literal["imu"] = "imu"
    accelerometer: Triad
    gyroscope: Triad | None = None
    rotation_per_g: Matrix = ((0, 0, 0), (0, 0, 0), (0, 0, 0))  # what the gyroscope reads from acceleration alone
    clock_rate: float = Field(1.0, gt=0)  # the device's seconds in a true one

    def corrected(self, sample: Motion) -> Motion:
        acceleration, rotation = self.accelerometer.truth(sample.acceleration_g), sample.rotation_dps
        if self.gyroscope and rotation is not None:
            rotation = self.gyroscope.truth(rotation - acceleration @ np.transpose(self.rotation_per_g))
        return Motion(sample.time_s / self.clock_rate, acceleration, rotation)


class GazeCorrection(Correction):
    kind: Literal["gaze"] = "gaze"
    affine: tuple[Vector, Vector]  # from (x, y, 1) to the true x and y

    def corrected(self, sample: GazeTrace) -> GazeTrace:
        affine = np.array(self.affine)
        return replace(sample, position_px=sample.position_px @ affine[:, :2].T + affine[:, 2])


class PenCorrection(Correction):
    kind: Literal["pen"] = "pen"
    lightest: float  # what the pen reads as it touches the paper
    span: float = Field(gt=0)  # from there to a firm stroke

    def corrected(self, sample: PenTrace) -> PenTrace:
        if sample.pressure is None:
            return sample
        pressure = (sample.pressure - self.lightest) * (FIRM_PRESSURE / self.span)
        return replace(sample, pressure=np.maximum(pressure, LIGHTEST_PRESSURE))


class MicrophoneCorrection(Correction):
    kind: Literal["microphone"] = "microphone"
    gain_db: float
    clock_rate: float = Field(1.0, gt=0)  # the true sample rate over the stated one

    def corrected(self, sample: Audio) -> Audio:
        waveform = soxr.resample(sample.waveform, self.clock_rate, 1) if self.clock_rate != 1 else sample.waveform
        return replace(sample, waveform=self._amplified(waveform))

    def stream(self) -> Corrector:
        if self.clock_rate == 1:
            return super().stream()
        resampler = soxr.ResampleStream(self.clock_rate, 1, 1, dtype="float32")
        held_s = np.empty(0)  # the times of the readings that are still inside the resampler

        def correct(chunk: Chunk) -> Chunk:
            nonlocal held_s
            assert isinstance(chunk.sample, Audio)
            waveform = self._amplified(resampler.resample_chunk(chunk.sample.waveform))
            held_s = np.append(held_s, chunk.station_time_s)
            used = len(held_s) - round(resampler.delay() * self.clock_rate)
            station_s = np.linspace(held_s[0], held_s[used - 1], len(waveform)) if len(waveform) else np.empty(0)
            held_s = held_s[used:] if len(waveform) else held_s
            return replace(chunk, sample=replace(chunk.sample, waveform=waveform), station_time_s=station_s)

        return correct

    def _amplified(self, waveform: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.clip(waveform * np.float32(10 ** (self.gain_db / 20)), -1, 1)

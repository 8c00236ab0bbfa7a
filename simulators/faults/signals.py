"""A sensor that freezes, saturates, hisses or reads off."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Audio, DepthImage, GazeTrace, Image, Motion, PenTrace, Sample
from biostation.core.settings.simulator import FaultKind
from biostation.simulators.faults import Faults

OUT_OF_RANGE = 1e6  # each simulator clips it to its sensor's range
# What noise and bias act on, and their usual size: g, full scale, grey levels, mm, screen pixels, mm.
SIGNALS: dict[type[Sample], tuple[str, float]] = {
    Motion: ("acceleration_g", 0.2),
    Audio: ("waveform", 0.05),
    Image: ("pixels", 30.0),
    DepthImage: ("depth_mm", 20.0),
    GazeTrace: ("position_px", 50.0),
    PenTrace: ("position", 1.0),
}


class BadSensor:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._frozen: Sample | None = None

    def thaw(self) -> None:
        self._frozen = None

    def sense(self, sample: Sample, faults: Faults) -> Sample:
        if FaultKind.NOISE in faults or FaultKind.BIAS in faults:
            sample = self._disturbed(sample, faults)
        if FaultKind.SATURATE in faults:
            sample = self._saturated(sample)
        if FaultKind.FREEZE in faults:
            sample = self._frozen = self._frozen or _still(sample)
        return sample

    def _disturbed(self, sample: Sample, faults: Faults) -> Sample:
        name, usual = SIGNALS[type(sample)]
        sizes = (faults.get(kind, 0.0) for kind in (FaultKind.BIAS, FaultKind.NOISE))
        bias, spread = (usual if size is None else size for size in sizes)
        true = getattr(sample, name)
        values = true + (bias + spread * self._random.standard_normal(true.shape, np.float32))
        if isinstance(sample, Image):
            values = np.rint(values).clip(0, 255)
        elif isinstance(sample, DepthImage):
            values = np.where(true > 0, values.clip(0), 0)
        return replace(sample, **{name: values.astype(true.dtype)})

    def _saturated(self, sample: Sample) -> Sample:
        match sample:
            case Motion(acceleration_g=acceleration, rotation_dps=rotation):
                railed = None if rotation is None else self._railed(rotation)
                return replace(sample, acceleration_g=self._railed(acceleration), rotation_dps=railed)
            case Audio(waveform):
                return replace(sample, waveform=self._railed(waveform))
            case Image(pixels):
                return replace(sample, pixels=np.full_like(pixels, 255))
            case DepthImage(depth_mm):  # sunlight drowns the projector's pattern
                return replace(sample, depth_mm=np.zeros_like(depth_mm))
            case PenTrace(time_s):
                return replace(sample, pressure=np.ones_like(time_s))
        return sample

    def _railed(self, values: NDArray[Any]) -> NDArray[Any]:
        """At the nearer end of the range. Silence is the sensor's own hiss, which reaches both."""
        sides = np.where(values == 0, self._random.choice([-1, 1], values.shape), np.sign(values))
        return (sides * OUT_OF_RANGE).astype(values.dtype)


def on_own_clock(sample: Sample, clock_rate: float) -> Sample:
    """As a device times it whose clock runs at this many times the true rate."""
    if clock_rate == 1:
        return sample
    if isinstance(sample, Audio):
        import soxr  # only the microphone's process needs it

        return replace(sample, waveform=soxr.resample(sample.waveform, 1, clock_rate))
    if isinstance(sample, Motion | PenTrace | GazeTrace):
        return replace(sample, time_s=sample.time_s * clock_rate)
    return sample


def _still(sample: Sample) -> Sample:
    """A packet of several readings holds its first. A frame or a block of sound is repeated whole."""
    if not isinstance(sample, Motion):
        return sample
    first = np.zeros(len(sample.time_s), int)
    rotation = None if sample.rotation_dps is None else sample.rotation_dps[first]
    return Motion(sample.time_s, sample.acceleration_g[first], rotation)

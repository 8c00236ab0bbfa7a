"""Errors put into simulators. Each device is calibrated, opened afresh, and shown something new that is known."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import tomlkit

from biostation.calibration.sensors.camera.board import Board
from biostation.core.samples import Audio, GazeTrace, Image, Motion, Sample
from biostation.drivers.chunk import joined
from biostation.simulators import props
from biostation.simulators.people.signature import signature
from biostation.workflows.calibrating import calibrate_all
from biostation.workflows.calibrating.benches import played
from biostation.workflows.devices import opened

DEVICE = "unit"
PX_PER_DEGREE = 41  # in the middle of a 24-inch screen, from 650 mm
LOOKED_AT_PX = (700, 800)
SLANT = np.array([0.6, -0.48, 0.64])
SPIN_DPS = np.array([100.0, -60.0, 80.0])
KNOCKS_APART_S = 10
TONE_HZ, TONE_DBFS = 440, -30
CARD_LEVEL = 120


@dataclass(frozen=True)
class Plant:
    title: str  # of the error, with its unit
    driver: str
    flaws: Mapping[str, object]
    shown: Callable[[], Sample]
    error: Callable[[Sequence[Sample]], float]  # of the stream's pieces or frames
    most: float
    faults: Sequence[Mapping[str, object]] = field(default_factory=list)


class Unattended:
    def ask(self, step):
        raise AssertionError("a simulated device needs nobody")

    def tell(self, hint):
        pass


def errors(plant: Plant, home: Path) -> tuple[float, float]:
    """Of the live stream, before its correction and after."""
    simulator = {"flaws": plant.flaws, "faults": plant.faults}
    (home / "station.toml").write_text(
        tomlkit.dumps({"devices": {DEVICE: {"driver": plant.driver, "simulator": simulator}}})
    )
    [outcome] = calibrate_all(home, Unattended())
    assert outcome.applied, outcome
    with opened(home, DEVICE, "a benchmark") as device:
        chunks = list(played(device.driver, device.simulator, plant.shown()))
    return plant.error([chunk.raw for chunk in chunks]), plant.error([chunk.sample for chunk in chunks])


def _spun() -> Motion:
    return Motion(np.arange(1500) / 100, np.tile(SLANT, (1500, 1)), np.tile(SPIN_DPS, (1500, 1)))


def _motion_error(pieces: Sequence[Motion]) -> float:
    motion = joined(pieces)
    spinning = motion.rotation_dps[:, 0] > SPIN_DPS[0] / 2
    pairs = (motion.acceleration_g[spinning], SLANT), (motion.rotation_dps[spinning], SPIN_DPS)
    return 100 * max(np.linalg.norm(read.mean(axis=0) - true) / np.linalg.norm(true) for read, true in pairs)


def _two_knocks() -> Motion:
    time_s = np.arange(100 * (KNOCKS_APART_S + 2)) / 100
    knocks = sum(np.exp(-(((time_s - at_s) / 0.05) ** 2)) for at_s in (1, 1 + KNOCKS_APART_S))
    return Motion(time_s, np.outer(1 + 2 * knocks, [0, 0, 1]))


def _interval_error(pieces: Sequence[Motion]) -> float:
    motion = joined(pieces)
    knocked_s = motion.time_s[motion.acceleration_g[:, 2] > 2]
    second = knocked_s > knocked_s[0] + 1
    return 100 * abs((knocked_s[second].mean() - knocked_s[~second].mean()) / KNOCKS_APART_S - 1)


def _crookedness(frames: Sequence[Image]) -> float:
    """Without distortion, a flat board's picture is a projection of it."""
    board = Board()
    view = next(filter(None, map(board.find, frames)))
    flat = board.corners_mm(view.numbers)[:, :2]
    projected = cv2.perspectiveTransform(flat[None], cv2.findHomography(flat, view.corners_px)[0])[0]
    return np.linalg.norm(projected - view.corners_px, axis=1).max()


def _unevenness(frames: Sequence[Image]) -> float:
    card = max((frame.pixels for frame in frames), key=np.mean)
    return 100 * np.abs(card / CARD_LEVEL - 1).max()


def _tone(pieces: Sequence[Audio]) -> np.ndarray:
    waveform = joined(pieces).waveform
    loud = np.flatnonzero(waveform > waveform.max() / 2)
    return waveform[loud[0] : loud[-1]]


def _level_error(pieces: Sequence[Audio]) -> float:
    return abs(10 * np.log10(_tone(pieces).var()) - TONE_DBFS)


def _pitch_error(pieces: Sequence[Audio]) -> float:
    pitch_hz = np.abs(np.fft.rfft(_tone(pieces), 2**20)).argmax() / 2**20 * pieces[0].rate_hz
    return 1e6 * abs(pitch_hz / TONE_HZ - 1)


def _pressure_error(pieces: Sequence[Sample]) -> float:
    written = signature(2, 0).pressure
    return abs(np.median(joined(pieces).pressure) - 0.9 * np.median(written) / written.max())


def _grey_card() -> Image:
    return Image(np.full((480, 640), CARD_LEVEL, np.uint8))


_VEIN = {"vignetting": 0.4, "dead_pixels": 30}
PLANTS = (
    Plant(
        "imu: bias, gain and misalignment (% of the vector)",
        "metawear-pen",
        {
            "accelerometer_bias_g": [0.08, -0.05, 0.1],
            "accelerometer_gain": [1.05, 0.96, 1.03],
            "gyroscope_bias_dps": [3.0, -2.0, 1.0],
            "gyroscope_gain": [0.95, 1.04, 1.02],
            "misalignment_deg": 1.5,
        },
        _spun,
        _motion_error,
        1,
    ),
    Plant(
        "imu: clock skew (% of 10 s)",
        "mr100",
        {},
        _two_knocks,
        _interval_error,
        0.5,
        [{"fault": "skew", "size": 10_000}],
    ),
    Plant(
        "camera: lens distortion (px off a straight grid)",
        "colour-camera",
        {"lens_distortion": -0.2},
        lambda: props.held_board(Board().picture(80), 250, (0.27, 0.68), (10, -12), 0),
        _crookedness,
        0.3,
    ),
    Plant(
        "depth: scale and offset (mm at 700 mm)",
        "realsense",
        {"scale": 1.04, "offset_mm": -9.0},
        lambda: props.wall(700, np.random.default_rng(7)),
        lambda frames: abs(min(frame.depth_mm[226:246, 310:330].mean() for frame in frames) - 700),
        1,
    ),
    Plant(
        "gaze: offset and scale (degrees)",
        "gazepoint",
        {"offset_px": [60.0, -70.0], "scale": 1.03},
        lambda: GazeTrace(np.arange(120) / 60, np.tile(LOOKED_AT_PX, (120, 1)).astype(float)),
        lambda pieces: np.linalg.norm(joined(pieces).position_px.mean(axis=0) - LOOKED_AT_PX) / PX_PER_DEGREE,
        0.3,
    ),
    Plant(
        "microphone: gain (dB)",
        "microphone",
        {"gain_db": -7.0},
        lambda: props.tone(TONE_HZ, TONE_DBFS),
        _level_error,
        0.2,
    ),
    Plant(
        "microphone: clock skew (ppm)",
        "microphone",
        {},
        lambda: props.tone(TONE_HZ, TONE_DBFS),
        _pitch_error,
        100,
        [{"fault": "skew", "size": 4000}],
    ),
    Plant(
        "vein, camera: vignetting and dead pixels (% at the worst pixel)",
        "infrared-camera",
        _VEIN,
        _grey_card,
        _unevenness,
        5,
    ),
    Plant("vein, PalmSecure: the same", "palmsecure", _VEIN, _grey_card, _unevenness, 5),
    Plant(
        "pen: pressure range (share of full force)",
        "neo-pen",
        {"pressure_range": [0.15, 0.6]},
        lambda: signature(2, 0),
        _pressure_error,
        0.03,
    ),
)

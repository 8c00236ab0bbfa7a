"""Real calibration sessions, against their published results."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from biostation.calibration.sensors.camera.procedure import CameraProcedure
from biostation.calibration.sensors.exports import IMUCAL_GRAVITY
from biostation.calibration.sensors.imu.files import read_session
from biostation.calibration.sensors.imu.multi_position import fit_accelerometer
from biostation.calibration.sensors.imu.procedure import ImuProcedure
from biostation.calibration.sensors.imu.stills import Stills
from biostation.calibration.sensors.procedure import Source


@dataclass(frozen=True)
class Figure:
    title: str
    error: float
    most: float


def six_position(data: Path) -> list[Figure]:
    folder = data / "imu-calibration" / "s001"
    expected = json.loads((folder / "expected.json").read_text())
    correction = ImuProcedure().from_files([Source("", folder / "six-position.csv")]).correction
    figures = []
    for sensor, letter, per_unit in (("accelerometer", "a", IMUCAL_GRAVITY), ("gyroscope", "g", 1)):
        triad = getattr(correction, sensor)
        gain_percent = 100 * np.abs(triad.gains / per_unit / np.diag(expected[f"K_{letter}"]) - 1).max()
        bias_counts = np.abs(np.subtract(triad.bias, expected[f"b_{letter}"])).max()
        figures += [
            Figure(f"six-position: {sensor} gains against imucal's, worst (%)", gain_percent, 0.1),
            Figure(f"six-position: {sensor} biases against imucal's, worst (counts)", bias_counts, 0.1),
        ]
    return figures


def multi_position(data: Path) -> list[Figure]:
    path = data / "imu-calibration" / "s003" / "multi-position.csv"
    accelerometer = ImuProcedure().from_files([Source("", path)]).correction.accelerometer
    motion = read_session(path).motion
    means = Stills.of(motion).means(motion.acceleration_g)
    left_out = [fit_accelerometer(np.delete(means, index, axis=0)).truth(mean) for index, mean in enumerate(means)]
    return [
        Figure(
            f"multi-position: {title} against g, worst (%)", 100 * np.abs(np.linalg.norm(read, axis=1) - 1).max(), 0.1
        )
        for title, read in ((f"{len(means)} still intervals", accelerometer.truth(means)), ("each left out", left_out))
    ]


def chessboard(data: Path) -> list[Figure]:
    published = cv2.FileStorage(str(data / "chessboard" / "left_intrinsics.yml"), cv2.FILE_STORAGE_READ)
    fit = CameraProcedure().from_files([Source("", data / "chessboard" / "left")])
    focal_ratio = np.diag(fit.correction.lens.matrix) / np.diag(published.getNode("camera_matrix").mat())
    error_px = next(check.value for check in fit.checks if check.name == "reprojection error")
    return [
        Figure("chessboard: focal length against the published one (%)", 100 * np.abs(focal_ratio - 1).max(), 1),
        Figure("chessboard: reprojection error (px)", error_px, 0.3),
    ]


SESSIONS = (six_position, multi_position, chessboard)

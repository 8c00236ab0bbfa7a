"""A calibration in another tool's format."""

import json

import cv2
import numpy as np

from biostation.core.errors import InputError
from biostation.drivers.corrections import SensorCalibration
from biostation.drivers.corrections.frames import CameraCorrection
from biostation.drivers.corrections.series import ImuCorrection, Triad

IMUCAL_GRAVITY = 9.81  # m/s², its default
IMUCAL_FORMAT = "2.0.0"
OPENCV_SUFFIXES = (".yml", ".yaml", ".xml", ".json")
_PERFECT = Triad.of(np.eye(3), np.zeros(3))


def exported(calibration: SensorCalibration, suffix: str) -> bytes:
    """imucal's JSON for an inertial unit. For a camera, OpenCV's storage in the form that `suffix` names."""
    match calibration.correction:
        case ImuCorrection() as correction:
            return _for_imucal(correction).encode()
        case CameraCorrection() as correction:
            return _for_opencv(correction, suffix if suffix.lower() in OPENCV_SUFFIXES else ".yml").encode()
    raise InputError(f"No other tool reads a {calibration.kind} calibration", "Export one of kind imu or camera.")


def _for_imucal(correction: ImuCorrection) -> str:
    """It reads `K R truth + b`, where K holds the gains and R's rows are the axes' directions."""
    document: dict[str, object] = {
        "cal_type": "Ferraris",
        "_format_version": IMUCAL_FORMAT,
        "acc_unit": "m/s^2",
        "gyr_unit": "deg/s",
        "from_acc_unit": "a.u." if correction.in_counts else "g",
        "from_gyr_unit": "a.u." if correction.in_counts else "deg/s",
        "K_ga": np.divide(correction.rotation_per_g, IMUCAL_GRAVITY).tolist(),
    }
    gyroscope = correction.gyroscope or _PERFECT
    for letter, triad, per_unit in (("a", correction.accelerometer, IMUCAL_GRAVITY), ("g", gyroscope, 1)):
        document[f"K_{letter}"] = np.diag(triad.gains / per_unit).tolist()
        document[f"R_{letter}"] = (np.array(triad.response) / triad.gains[:, None]).tolist()
        document[f"b_{letter}"] = triad.bias
    return json.dumps(document, indent=2)


def _for_opencv(correction: CameraCorrection, suffix: str) -> str:
    """Under the names that OpenCV's own calibration and stereo samples use."""
    lens = correction.lens
    matrices: dict[str, object] = {"camera_matrix": lens.matrix, "distortion_coefficients": lens.distortion}
    if pair := correction.registration:
        matrices |= {"M1": lens.matrix, "D1": lens.distortion, "M2": pair.other.matrix, "D2": pair.other.distortion}
        matrices |= {"R": pair.rotation, "T": pair.translation_mm}
    storage = cv2.FileStorage(suffix.lower(), cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", lens.size_px[0])
    storage.write("image_height", lens.size_px[1])
    for name, values in matrices.items():
        matrix = np.array(values)
        storage.write(name, matrix.reshape(len(matrix), -1))
    return storage.releaseAndGetString()

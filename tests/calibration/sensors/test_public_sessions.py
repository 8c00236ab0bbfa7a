import json

import cv2
import numpy as np
import pytest

from benchmarks.calibration.public import SESSIONS
from biostation.calibration.sensors.camera.procedure import CameraProcedure
from biostation.calibration.sensors.exports import exported
from biostation.calibration.sensors.imu.procedure import ImuProcedure
from biostation.calibration.sensors.procedure import Source
from biostation.core.files.columns import STANDARD_GRAVITY
from biostation.workflows.calibrating import calibrate_from_files


@pytest.mark.parametrize("session", SESSIONS)
def test_the_published_results_are_met(session, real_data):
    assert not [figure for figure in session(real_data) if not figure.error <= figure.most]


def test_an_uncut_session_exported_for_imucal_gives_its_expected_output(real_data, tmp_path):
    folder = real_data / "imu-calibration" / "s002"
    outcome = calibrate_from_files(tmp_path, None, ImuProcedure(), [Source("", folder / "six-position.csv")])
    export = json.loads(exported(outcome.calibration, ".json"))
    raw, expected = (
        np.loadtxt(folder / name, delimiter=",", skiprows=1, max_rows=50)
        for name in ("six-position.csv", "expected-first50.csv")
    )
    acceleration = np.linalg.solve(
        np.dot(export["K_a"], export["R_a"]), (raw[:, 1:4] / STANDARD_GRAVITY - export["b_a"]).T
    )
    turning = (raw[:, 4:] - export["b_g"]).T - export["K_ga"] @ acceleration
    assert pytest.approx(expected[:, 1:4], abs=0.005) == acceleration.T
    assert pytest.approx(expected[:, 4:], abs=0.01) == np.linalg.solve(np.dot(export["K_g"], export["R_g"]), turning).T


@pytest.mark.parametrize("suffix", [".yml", ".xml"])
def test_opencv_reads_a_registered_pair(suffix, real_data, tmp_path):
    sources = [Source("", real_data / "chessboard" / "left"), Source("second", real_data / "chessboard" / "right")]
    outcome = calibrate_from_files(tmp_path, None, CameraProcedure(), sources)
    (path := tmp_path / f"pair{suffix}").write_bytes(exported(outcome.calibration, suffix))
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    assert outcome.passed
    assert storage.getNode("T").mat().ravel() == pytest.approx([-83.2, 0, 0], abs=1.5)
    assert storage.getNode("M2").mat()[0, 0] == pytest.approx(537.5, rel=0.01)
    assert storage.getNode("distortion_coefficients").mat()[0, 0] == pytest.approx(-0.266, abs=0.04)

import re
from dataclasses import replace

import numpy as np
import pytest

from biostation.calibration.sensors.camera.board import Board
from biostation.calibration.sensors.camera.lens import fit_lens
from biostation.calibration.sensors.camera.procedure import CameraProcedure
from biostation.calibration.sensors.targets import board_pdf
from biostation.core.errors import DeviceError, InputError
from biostation.core.samples import Image
from biostation.simulators import props
from biostation.simulators.flaws import flaw_of
from biostation.workflows.calibrating.simulated_engineer import SECOND_CAMERA_MM, answer
from tests.calibration.sensors.fits import ScriptedBench, failures, figures

BARREL = flaw_of({"lens_distortion": -0.15}, Image)
BOARD = Board()


def held_still(step):
    return [BARREL(answer(step, None))] * 2


def views(places, tilts):
    return [BOARD.find(props.held_board(BOARD.picture(60), 250, *pose, 0)) for pose in zip(places, tilts, strict=True)]


def test_a_charuco_board_gives_the_lens_and_the_second_cameras_place():
    fit = CameraProcedure(Board(7, 4, 30, charuco=True), ScriptedBench(answer=held_still)).live(
        ScriptedBench(answer=held_still)
    )
    assert not failures(fit)
    assert figures(fit)["focal length"] == pytest.approx(576, rel=0.01)
    assert figures(fit)["distortion k1"] == pytest.approx(-0.15, abs=0.015)
    assert fit.correction.registration.translation_mm == pytest.approx((-SECOND_CAMERA_MM, 0, 0), abs=2)
    with pytest.raises(DeviceError, match="calibrated at 640 x 480"):
        fit.correction.apply(Image(np.zeros((720, 1280), np.uint8)))


def test_a_board_that_stays_in_the_middle_is_led_away_and_not_enough():
    bench = ScriptedBench(answer=lambda step: held_still(replace(step, place=4)))
    fit = CameraProcedure().live(bench)
    assert "The board is at the picture's middle; move it to the top left." in bench.hints
    assert fit.correction is None
    assert "top left" in next(check.remedy for check in fit.checks if "ninths" in check.name)


def test_the_wrong_board_ends_the_guide_at_its_first_step():
    bench = ScriptedBench([props.held_board(Board(5, 4).picture(60), 250, (0.5, 0.5), (0, 0), 0)])
    assert "different views" in failures(CameraProcedure().live(bench))


@pytest.mark.parametrize("tilt_deg", [0, 3, 8, 25])
def test_boards_that_face_the_camera_or_tilt_one_way_fail(tilt_deg):
    places = [(x, y) for x in (0.27, 0.4, 0.6, 0.73) for y in (0.27, 0.5, 0.73)]
    assert "range of tilt" in failures(fit_lens(BOARD, views(places, [(tilt_deg, 0), (-tilt_deg, 0)] * 6)))


def test_one_view_many_times_counts_once():
    assert figures(fit_lens(BOARD, views([(0.5, 0.5)], [(20, 0)]) * 20))["different views"] == 1


def test_the_print_is_a_sheet_of_a4_or_is_refused():
    width, height = re.search(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", board_pdf(BOARD)).groups()
    assert (float(width) / 72 * 25.4, float(height) / 72 * 25.4) == pytest.approx((297, 210))
    with pytest.raises(InputError, match="does not fit"):
        board_pdf(Board(square_mm=60))


def test_a_board_that_is_never_found_is_blamed_on_its_count():
    [check] = fit_lens(Board(10, 7), []).checks
    assert not check.passed
    assert "one fewer than the squares" in check.remedy

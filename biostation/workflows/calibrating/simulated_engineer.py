"""Answers each step of a calibration with what an engineer would do."""

import numpy as np

from biostation.calibration.sensors import depth, gaze, microphone, pen, vein
from biostation.calibration.sensors.camera.procedure import ShowBoard
from biostation.calibration.sensors.imu.procedure import SixSides, Tumble
from biostation.calibration.sensors.procedure import Step
from biostation.core.samples import Image, Sample
from biostation.simulators import props
from biostation.simulators.people.voice import voice

THIRDS = (0.29, 0.5, 0.71)  # where the board's centre goes
SQUARE_PX = 80
SECOND_CAMERA_MM = 30  # to the right of the first


def answer(step: Step, random: np.random.Generator) -> Sample | None:
    """None if the sensor is to be left alone."""
    match step:
        case Tumble():
            return props.tumbled(random)
        case SixSides():
            return props.on_six_sides(random)
        case ShowBoard():
            return _board(step)
        case depth.FaceWall():
            return props.wall(step.distance_mm, random)
        case gaze.FollowDots():
            return props.followed(gaze.DOTS, gaze.DOT_S, random)
        case microphone.KeepQuiet():
            return props.quiet_room(random)
        case microphone.PlayTone():
            return props.tone(microphone.TONE_HZ, step.level_db - microphone.FULL_SCALE_DB_SPL)
        case microphone.SpeakUp():
            return voice(person=0, attempt=0)
        case vein.ShowCard():
            return props.white_card(random)
        case pen.DrawSwells():
            return props.swelling_lines(pen.WANTED_STROKES + 1, random)
    return None


def _board(step: ShowBoard) -> Image:
    row, column = divmod(step.place, len(THIRDS))
    width_mm, beside_mm = (step.board.columns + 1) * step.board.square_mm, SECOND_CAMERA_MM * step.to_second
    return props.held_board(
        step.board.picture(SQUARE_PX), width_mm, (THIRDS[column], THIRDS[row]), step.tilt_deg, beside_mm
    )

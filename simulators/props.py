"""What a field engineer does before a sensor, as recordings for its simulator. All of it is synthetic."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike
from scipy.spatial.transform import Rotation

from biostation.core.samples import Audio, DepthImage, Floats, GazeTrace, Image, Motion, PenTrace
from biostation.simulators.camera import HEIGHT_PX, WIDTH_PX
from biostation.simulators.flaws.frames import camera_matrix
from biostation.simulators.gazepoint import RATE_HZ as GAZE_RATE_HZ
from biostation.simulators.gazepoint import SCREEN_PX
from biostation.simulators.inertial import NOISE
from biostation.simulators.realsense import CENTRE_PX, FOCAL_PX

MOTION_RATE_HZ, MOVE_S, HOLD_S = 100, 1.5, 2.5
SIDES_UP = ((0, 0, 1), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0), (0, 0, -1))
SOUND_RATE_HZ, SOUND_S = 48_000, 4
BOARD_SHARE = 0.42  # of the picture's width
OVERSAMPLING = 3
CARD_LEVEL = 170
DEPTH_NOISE_SHARE = 0.002  # of the distance
REACTION_S, GAZE_NOISE_PX, AIM_ERROR_PX = 0.22, 10, 5
PEN_RATE_HZ, STROKE_S = 100, 2


def tumbled(random: np.random.Generator) -> Motion:
    """Each side up and slants between, with a twist about the vertical on the way."""
    slants = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)] + [(1, 0, 1), (0, 1, -1), (-1, 1, 0)]
    ups = [*SIDES_UP, *slants, (0, -1, 1), SIDES_UP[0]]
    poses = [Rotation.from_rotvec([0, 0, random.uniform(-1, 1)]) * _with_up(up) for up in ups]
    return _moved(poses[0], _turns_between(poses), random)


def on_six_sides(random: np.random.Generator) -> Motion:
    """Then x, y and z are up in turn, each for one whole turn on the table."""
    poses = [_with_up(up) for up in (*SIDES_UP, *np.eye(3))]
    *to_sides, to_x, to_y, to_z = _turns_between(poses)
    about_x, about_y, about_z = 2 * np.pi * np.eye(3)
    return _moved(poses[0], [*to_sides, to_x, about_x, to_y, about_y, to_z, about_z], random)


def held_board(
    picture: MatLike, width_mm: float, place: tuple[float, float], tilt_deg: tuple[float, float], beside_mm: float
) -> Image:
    """A print with its centre at `place`, in shares of the frame, for a camera that stands `beside_mm` to the right."""
    lens, margin = camera_matrix(WIDTH_PX, HEIGHT_PX), picture.shape[1] // 10
    mm_per_px, distance_mm = width_mm / picture.shape[1], lens[0, 0] * width_mm / (BOARD_SHARE * WIDTH_PX)
    centre_mm = distance_mm * np.linalg.solve(lens, [place[0] * WIDTH_PX, place[1] * HEIGHT_PX, 1]) - [beside_mm, 0, 0]
    sheet = np.pad(cv2.convertScaleAbs(picture, alpha=0.75, beta=30), margin, constant_values=221)
    axes = Rotation.from_euler("xy", tilt_deg, degrees=True).as_matrix()[:, :2] * mm_per_px
    seen = lens @ np.column_stack([axes, centre_mm - axes @ np.divide(sheet.shape[::-1], 2)])
    shift = (OVERSAMPLING - 1) / 2
    finer = np.array([[OVERSAMPLING, 0, shift], [0, OVERSAMPLING, shift], [0, 0, 1]])
    size = OVERSAMPLING * WIDTH_PX, OVERSAMPLING * HEIGHT_PX
    fine = cv2.warpPerspective(sheet, finer @ seen, size, borderValue=(130,))
    sharp = cv2.resize(fine, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_AREA)
    return Image(np.asarray(cv2.GaussianBlur(sharp, (0, 0), 0.7), np.uint8))


def white_card(random: np.random.Generator) -> Image:
    return Image(random.normal(CARD_LEVEL, 1.5, (HEIGHT_PX, WIDTH_PX)).round().astype(np.uint8))


def wall(distance_mm: float, random: np.random.Generator) -> DepthImage:
    """Never quite square to the camera."""
    rays = (np.indices((HEIGHT_PX, WIDTH_PX))[::-1].T - CENTRE_PX).T / FOCAL_PX
    depth_mm = distance_mm / (1 + np.tensordot(random.normal(0, 0.02, 2), rays, 1))
    noisy_mm = depth_mm * random.normal(1, DEPTH_NOISE_SHARE, depth_mm.shape)
    return DepthImage(noisy_mm.astype(np.float32), FOCAL_PX, CENTRE_PX)


def tone(pitch_hz: float, level_dbfs: float) -> Audio:
    phase = 2 * np.pi * pitch_hz * np.arange(SOUND_S * SOUND_RATE_HZ) / SOUND_RATE_HZ
    return Audio((np.sqrt(2) * 10 ** (level_dbfs / 20) * np.sin(phase)).astype(np.float32), SOUND_RATE_HZ)


def quiet_room(random: np.random.Generator) -> Audio:
    return Audio(random.normal(0, 5e-4, 2 * SOUND_S * SOUND_RATE_HZ).astype(np.float32), SOUND_RATE_HZ)


def followed(dots: Floats, dot_s: float, random: np.random.Generator) -> GazeTrace:
    """The eyes rest in the middle for a while, and then on each dot, which is given in shares of the screen."""
    start_s = random.uniform(1, 5) + REACTION_S
    time_s = np.arange(0, start_s + len(dots) * dot_s, 1 / GAZE_RATE_HZ)
    aims_px = random.normal(np.vstack([(0.5, 0.5), dots]) * SCREEN_PX, AIM_ERROR_PX)
    turn = ((time_s - start_s) // dot_s + 1).clip(0, len(dots)).astype(int)
    return GazeTrace(time_s, random.normal(aims_px[turn], GAZE_NOISE_PX))


def swelling_lines(count: int, random: np.random.Generator) -> PenTrace:
    along = np.tile(np.linspace(0, 1, STROKE_S * PEN_RATE_HZ), count)
    stroke = np.arange(len(along)) // (STROKE_S * PEN_RATE_HZ)
    pressure = np.interp(along, (0.05, 0.9), (0.002, 1)) * random.uniform(0.97, 1, count)[stroke]
    return PenTrace(STROKE_S * (along + 1.3 * stroke), np.column_stack([80 * along, -4 * stroke]), pressure, stroke)


def _with_up(direction: Sequence[float] | Floats) -> Rotation:
    return Rotation.align_vectors([0, 0, 1], direction)[0]


def _turns_between(poses: Sequence[Rotation]) -> list[Floats]:
    return [(before.inv() * after).as_rotvec() for before, after in pairwise(poses)]


def _moved(pose: Rotation, turns: Sequence[Floats], random: np.random.Generator) -> Motion:
    """A rest, and then each turn, in radians about the unit's own axes, with a rest after it."""
    phase = np.pi * np.minimum(np.arange(0, MOVE_S + HOLD_S, 1 / MOTION_RATE_HZ) / MOVE_S, 1)
    done, speed = (1 - np.cos(phase[:, None])) / 2, np.pi / MOVE_S * np.sin(phase[:, None]) / 2
    rows = []
    for turn in (np.zeros(3), *turns):
        upward = (pose * Rotation.from_rotvec(done * turn)).inv().apply([0, 0, 1])
        rows.append(np.hstack([upward, np.degrees(speed * turn)]))
        pose = pose * Rotation.from_rotvec(turn)
    readings = random.normal(np.vstack(rows), NOISE)
    return Motion(np.arange(len(readings)) / MOTION_RATE_HZ, readings[:, :3], readings[:, 3:])

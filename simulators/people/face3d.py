"""Synthetic heads, and pictures held up in their place, as a RealSense sees them in a room. Figures are millimetres."""

import cv2
import numpy as np

from biostation.core.samples import DepthImage, Floats

WIDTH_PX, HEIGHT_PX, FOCAL_PX = 640, 480, 384.0
CENTRE_PX = ((WIDTH_PX - 1) / 2, (HEIGHT_PX - 1) / 2)
WALL_MM = 2200
NOISE_MM = 1.2  # at 1 m; it grows with the square of the distance
_PERSON, _ATTEMPT, _PICTURE = range(3)  # random streams

# The head is a stack of rings, dense enough to leave no pixel out from 550 mm on.
_AROUND, _DOWN = np.meshgrid(np.linspace(-2.1, 2.1, 360, dtype=np.float32), np.linspace(-1, 1, 220, dtype=np.float32))
_RAY_X = (np.arange(WIDTH_PX, dtype=np.float32) - CENTRE_PX[0]) / FOCAL_PX
_RAY_Y = (np.arange(HEIGHT_PX, dtype=np.float32)[:, None] - CENTRE_PX[1]) / FOCAL_PX


def face3d(person: int, attempt: int) -> DepthImage:
    """A client who looks roughly at the camera from about 650 mm."""
    random = np.random.default_rng([_ATTEMPT, person, attempt])
    turn_deg = random.uniform(-1, 1, 3) * [6, 9, 4]
    place_mm = random.uniform([-60, -60, 700], [60, 0, 800])
    return _measured(scene(head(person, random), turn_deg, place_mm), random)


def flat_picture(attempt: int) -> DepthImage:
    """A tilted, slightly bent A4 sheet that hides the face of the person who holds it."""
    random = np.random.default_rng([_PICTURE, attempt])
    holder_mm = scene(head(attempt, random), np.zeros(3), np.array([0, -30, 900]))
    distance_mm = random.uniform(500, 600)
    slope_x, slope_y, bend = random.uniform(-1, 1, 3) * [0.4, 0.4, 0.002]
    x, y = _RAY_X * distance_mm, _RAY_Y * distance_mm + 20
    sheet_mm = distance_mm + slope_x * x + slope_y * y + bend * x**2
    return _measured(np.where((np.abs(x) < 105) & (np.abs(y) < 148), sheet_mm, holder_mm), random)


def head(person: int, expression: np.random.Generator) -> Floats:
    """Points (3, n) around the head's middle: x right, y down and z away from a camera that it faces."""
    random = np.random.default_rng([_PERSON, person])
    half_width, half_height, half_depth = (random.uniform(0.9, 1.1, 3) * [73, 118, 100]).tolist()
    ring = (1 - np.abs(_DOWN) ** 3.2) ** 0.45
    x = half_width * ring * np.sin(_AROUND) * (1 - random.uniform(0.05, 0.22) * _DOWN)
    y = half_height * _DOWN
    forward = half_depth * ring * np.cos(_AROUND)

    def bump(height: float, at_x: float, at_y: float, across: float, along: float) -> Floats:
        height, across, along = (random.uniform(0.86, 1.14, 3) * [height, across, along]).tolist()
        at_y += random.uniform(-3, 3)
        return np.asarray(height * np.exp(-0.5 * (((np.abs(x) - at_x) / across) ** 2 + ((y - at_y) / along) ** 2)))

    nose = bump(19, 0, 4, 7.5, 17) + bump(11, 0, 16, 9, 6)
    eyes, lips, chin = bump(-11, 24, -10, 22, 13), bump(6, 0, 50, 20, 10), bump(10, 0, 88, 20, 14)
    forward += (nose + eyes + lips + chin) * (forward > 0)
    build = _undulation(random, 4.2, (12, 22)) * np.clip(np.hypot(x, y) / 60, 0.3, 1)
    forward += build + build[:, ::-1] + _undulation(expression, 2.0, (18, 30))
    return np.array([x, y, -forward]).reshape(3, -1)


def scene(head_mm: Floats, turn_deg: Floats, place_mm: Floats) -> Floats:
    """True distances to a head that is turned by a rotation vector, to its neck and shoulders, and to the wall."""
    x, y = _RAY_X * place_mm[2] - place_mm[0], _RAY_Y * place_mm[2] - place_mm[1]
    half_width = np.interp(y, [130, 190, 260], [52, 190, 220])
    body_mm = place_mm[2] + 40 - np.interp(y, [130, 300], [60, 120]) * (1 - (x / half_width) ** 2)
    depth_mm = np.where((y > 60) & (np.abs(x) < half_width), body_mm, WALL_MM).astype(np.float32)

    points_mm = cv2.Rodrigues(np.radians(turn_deg))[0] @ head_mm + place_mm[:, None]
    columns, rows = np.rint(points_mm[:2] * FOCAL_PX / points_mm[2] + np.array(CENTRE_PX)[:, None]).astype(int)
    np.minimum.at(depth_mm.reshape(-1), rows * WIDTH_PX + columns, points_mm[2].astype(np.float32))
    return depth_mm


def _undulation(random: np.random.Generator, height_mm: float, knots: tuple[int, int]) -> Floats:
    at_knots = height_mm * random.standard_normal(knots, np.float32)
    return np.asarray(cv2.resize(at_knots, _AROUND.shape[::-1], interpolation=cv2.INTER_CUBIC))


def _measured(depth_mm: Floats, random: np.random.Generator) -> DepthImage:
    noise_mm = NOISE_MM * (depth_mm / 1000) ** 2 * random.standard_normal(depth_mm.shape, np.float32)
    return DepthImage(np.rint(depth_mm + noise_mm).astype(np.float32), FOCAL_PX, CENTRE_PX)

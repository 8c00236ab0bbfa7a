"""A synthetic face before a webcam. It is a drawing: good for exercising the station, and no measure of accuracy."""

import cv2
import numpy as np

from biostation.core.samples import Floats, Image

SEED = 0xFACE
# The first people are drawings that both detectors find easily, and that look least like one another.
CAST = (15, 22, 41, 68, 76, 77, 87, 105, 124, 141)
FRAME_PX = (640, 480)
# The head is drawn on a canvas with the origin between the eyes, which are about 2 units apart.
PX_PER_UNIT = 24
ORIGIN_PX = (72, 90)
Y, X = ((np.mgrid[:216, :145].T - ORIGIN_PX[::-1]).T / PX_PER_UNIT).astype(np.float32)
FEWEST_KNOTS, MOST_KNOTS = 7, 50  # of the relief, across the canvas
RELIEF_DEPTH = 0.08
PASSING_RELIEF = 0.3  # what changes between attempts, as a share of what stays
SHARE_WITH_GLASSES = SHARE_WITH_MOUSTACHE = 0.35


def face(person: int, attempt: int) -> Image:
    drawing = CAST[person] if person < len(CAST) else max(CAST) + person
    looks, moment = np.random.default_rng([SEED, drawing]), np.random.default_rng([SEED, drawing, attempt, 1])
    head, outline = _head(looks, moment)
    light = np.exp(moment.normal(0, 0.06) + moment.normal(0, 0.04) * X + PASSING_RELIEF * _relief(moment))
    wall = looks.uniform(30, 200) + moment.uniform(-10, 10, 3)
    canvas = _blend(np.broadcast_to(wall, head.shape), head * light[..., None], outline)
    placing = np.asarray(cv2.getRotationMatrix2D(ORIGIN_PX, moment.normal(0, 3), moment.uniform(1.7, 2)), float)
    placing[:, 2] += np.multiply(FRAME_PX, (0.5, 0.46)) - ORIGIN_PX + moment.normal(0, (14, 8))
    frame = cv2.warpAffine(canvas.clip(0, 250).astype(np.uint8), placing, FRAME_PX, borderMode=cv2.BORDER_REPLICATE)
    return Image(np.asarray(frame, np.uint8) + moment.integers(0, 6, frame.shape, dtype=np.uint8))


def _head(looks: np.random.Generator, moment: np.random.Generator) -> tuple[Floats, Floats]:
    """The head's colours, and how much of each pixel it covers."""
    width, chin, hairline = looks.uniform((1.8, 2.9, -2.9), (2.6, 3.9, -1.2))
    skin = np.multiply((0.62, 0.76, 1), looks.uniform(120, 205))
    hair = np.multiply((0.6, 0.8, 1), looks.uniform(25, 170))
    shade = np.exp(_relief(looks) - 0.35 * (X / width) ** 4) * _features(looks, moment)
    oval = _oval(0, 0.2, width, chin)
    bare = oval * np.clip(6 * (Y - hairline - looks.uniform(0, 0.25) * X**2), 0, 1)
    neck = np.clip(8 * (1.3 - np.abs(X)), 0, 1) * (Y > 1)
    behind = _blend(hair * shade[..., None], 0.6 * skin, neck)
    outline = np.maximum.reduce([oval, neck, _oval(0, -0.8, width + 0.3, 2.7)])
    return _blend(behind, skin * shade[..., None], bare), outline


def _features(looks: np.random.Generator, moment: np.random.Generator) -> Floats:
    """The share of light that the eyes, brows, nose and mouth leave."""
    eye_x, eye_width, eye_height, eye_slant = looks.uniform((0.92, 0.34, 0.11, -0.2), (1.1, 0.48, 0.19, 0.2))
    brow_y, brow_height, brow_slant, brow_depth = looks.uniform((-0.85, 0.07, -0.35, 0.15), (-0.3, 0.2, 0.35, 0.7))
    nose_y, nose_width, mouth_y, mouth_width = looks.uniform((1.0, 0.18, 1.85, 0.55), (1.5, 0.48, 2.45, 1.05))
    smile = looks.uniform(-0.15, 0.2) + moment.normal(0, 0.04)
    eye = _oval(eye_x, 0, eye_width, eye_height, eye_slant)
    shadows = [
        looks.uniform(0.3, 0.55) * _blob(eye_x, looks.uniform(-0.2, 0.15), 0.62, looks.uniform(0.25, 0.5)),
        0.6 * _oval(eye_x, -0.06, eye_width + 0.04, eye_height, eye_slant) * (1 - eye),
        looks.uniform(-0.4, 0.3) * eye,
        0.85 * eye * _oval(eye_x, 0, 0.2, 0.2),
        brow_depth * _blob(eye_x, brow_y, 0.55, brow_height, brow_slant),
        looks.uniform(-0.25, 0) * _blob(0, 0.5, looks.uniform(0.15, 0.4), 0.8),
        looks.uniform(0, 0.3) * _blob(nose_width + 0.15, nose_y - 0.3, 0.14, 0.4),
        0.3 * _blob(0, nose_y + 0.08, nose_width + 0.2, 0.14),
        looks.uniform(0.15, 0.6) * _blob(nose_width, nose_y, 0.15, 0.09),
        looks.uniform(0, 0.35) * _oval(0, mouth_y, mouth_width, looks.uniform(0.14, 0.3), -smile),
        looks.choice((-0.6, 0.3, 0.55)) * _blob(0, mouth_y, mouth_width, 0.08, -smile),
        looks.uniform(0, 0.3) * _blob(0, mouth_y + 0.5, 0.5, 0.13),
        looks.uniform(0, 0.35) * _blob(mouth_width, mouth_y - 0.5, 0.35, 0.2, looks.uniform(1, 2.5)),
    ]
    if looks.random() < SHARE_WITH_GLASSES:
        rim = _radius_squared(eye_x, 0.1, looks.uniform(0.7, 0.9), looks.uniform(0.45, 0.75), 0)
        shadows.append(0.5 * np.clip(1 - 4 * np.abs(rim - 1), 0, 1))
    if looks.random() < SHARE_WITH_MOUSTACHE:
        shadows.append(0.55 * _oval(0, mouth_y - 0.35, mouth_width, 0.2, 0.25))
    return np.asarray(np.prod(1 - np.array(shadows), axis=0))


def _relief(random: np.random.Generator) -> Floats:
    """Light and shade with a grain of its own, the same on both sides. It keeps drawings from looking all alike."""
    knots = np.exp(random.uniform(np.log(FEWEST_KNOTS), np.log(MOST_KNOTS), 2)) * (1.5, 1)
    heights = RELIEF_DEPTH * random.standard_normal(knots.astype(int), dtype=np.float32)
    return np.asarray(cv2.resize(heights + heights[:, ::-1], X.shape[::-1], interpolation=cv2.INTER_CUBIC))


def _radius_squared(x: float, y: float, half_width: float, half_height: float, slant: float) -> Floats:
    """From the nearer of (x, y) and its mirror image, in units of an ellipse's own radii."""
    across = np.abs(X) - float(x)
    down = Y - float(y) - float(slant) * across
    return np.asarray((across / float(half_width)) ** 2 + (down / float(half_height)) ** 2)


def _blob(x: float, y: float, half_width: float, half_height: float, slant: float = 0) -> Floats:
    return np.exp(-np.minimum(_radius_squared(x, y, half_width, half_height, slant), 20))


def _oval(x: float, y: float, half_width: float, half_height: float, slant: float = 0) -> Floats:
    inside = 1 - _radius_squared(x, y, half_width, half_height, slant)
    return np.clip(0.5 + inside * float(half_height) * PX_PER_UNIT / 3, 0, 1)


def _blend(under: Floats, over: Floats, cover: Floats) -> Floats:
    return under + (over - under) * cover[..., None]

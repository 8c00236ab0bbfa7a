"""A synthetic face before a webcam. It is a drawing: good for exercising the station, and no measure of accuracy."""

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Image

SEED = 0xFACE
FRAME_PX = (640, 480)
# The head is drawn on a canvas with the origin between the eyes, which are about 2 units apart.
PX_PER_UNIT = 24
ORIGIN_PX = (72, 90)
Y, X = ((np.mgrid[:216, :145].T - ORIGIN_PX[::-1]).T / PX_PER_UNIT).astype(np.float32)
RELIEF = ((12, 0.07), (22, 0.11), (40, 0.09))  # knots across the canvas, and depth: what tells two drawings apart

Layer = NDArray[np.float32]


def face(person: int, attempt: int) -> Image:
    looks, moment = np.random.default_rng([SEED, person]), np.random.default_rng([SEED, person, attempt, 1])
    head, outline = _head(looks, moment)
    light = np.exp(moment.normal(0, 0.06) + moment.normal(0, 0.04) * X + 0.4 * _relief(moment))
    wall = moment.uniform(90, 150) + moment.uniform(-10, 10, 3)
    canvas = _blend(np.broadcast_to(wall, head.shape), head * light[..., None], outline)
    placing = cv2.getRotationMatrix2D(ORIGIN_PX, moment.normal(0, 3), moment.uniform(1.7, 2))
    placing[:, 2] += np.multiply(FRAME_PX, (0.5, 0.46)) - ORIGIN_PX + moment.normal(0, (14, 8))
    frame = cv2.warpAffine(canvas.clip(0, 250).astype(np.uint8), placing, FRAME_PX, borderMode=cv2.BORDER_REPLICATE)
    return Image(np.asarray(frame, np.uint8) + moment.integers(0, 6, frame.shape, dtype=np.uint8))


def _head(looks: np.random.Generator, moment: np.random.Generator) -> tuple[Layer, Layer]:
    """The head's colours, and how much of each pixel it covers."""
    width, chin, hairline = looks.uniform((1.9, 3.0, -2.4), (2.35, 3.6, -1.4))
    skin = np.multiply((0.62, 0.76, 1), looks.uniform(150, 230))
    hair = np.multiply((0.6, 0.8, 1), looks.uniform(25, 110))
    shade = np.exp(_relief(looks) - 0.35 * (X / width) ** 4) * _features(looks, moment)
    oval = _oval(0, 0.2, width, chin)
    bare = oval * np.clip(6 * (Y - hairline - looks.uniform(0, 0.25) * X**2), 0, 1)
    neck = np.clip(8 * (1.3 - np.abs(X)), 0, 1) * (Y > 1)
    behind = _blend(hair * shade[..., None], 0.6 * skin, neck)
    outline = np.maximum.reduce([oval, neck, _oval(0, -0.8, width + 0.3, 2.7)])
    return _blend(behind, skin * shade[..., None], bare), outline


def _features(looks: np.random.Generator, moment: np.random.Generator) -> Layer:
    """The share of light that the eyes, brows, nose and mouth leave."""
    eye_x, eye_width, eye_height, eye_slant = looks.uniform((0.92, 0.34, 0.11, -0.2), (1.1, 0.48, 0.19, 0.2))
    brow_y, brow_height, brow_slant, brow_depth = looks.uniform((-0.75, 0.06, -0.3, 0.35), (-0.4, 0.17, 0.3, 0.7))
    nose_y, nose_width, mouth_y, mouth_width = looks.uniform((1.15, 0.22, 1.95, 0.6), (1.45, 0.42, 2.3, 0.95))
    smile = looks.uniform(-0.15, 0.2) + moment.normal(0, 0.04)
    eye = _oval(eye_x, 0, eye_width, eye_height, eye_slant)
    shadows = [
        0.4 * _blob(eye_x, -0.05, 0.62, 0.38),
        0.6 * _oval(eye_x, -0.06, eye_width + 0.04, eye_height, eye_slant) * (1 - eye),
        -0.4 * eye,
        0.85 * eye * _oval(eye_x, 0, 0.2, 0.2),
        brow_depth * _blob(eye_x, brow_y, 0.55, brow_height, brow_slant),
        -0.18 * _blob(0, 0.5, 0.22, 0.8),
        0.15 * _blob(nose_width + 0.15, nose_y - 0.3, 0.14, 0.4),
        0.3 * _blob(0, nose_y + 0.08, nose_width + 0.2, 0.14),
        0.55 * _blob(nose_width, nose_y, 0.15, 0.09),
        0.28 * _oval(0, mouth_y, mouth_width, looks.uniform(0.14, 0.3), -smile),
        0.55 * _blob(0, mouth_y, mouth_width, 0.06, -smile),
        0.2 * _blob(0, mouth_y + 0.5, 0.5, 0.13),
    ]
    return np.asarray(np.prod(1 - np.array(shadows), axis=0))


def _relief(random: np.random.Generator) -> Layer:
    """Random light and shade, the same on both sides."""
    relief = np.zeros_like(X)
    for knots, depth in RELIEF:
        heights = random.standard_normal((knots * 3 // 2, knots), dtype=np.float32)
        relief += depth * cv2.resize(heights + heights[:, ::-1], X.shape[::-1], interpolation=cv2.INTER_CUBIC) / 2
    return relief


def _radius_squared(x: float, y: float, half_width: float, half_height: float, slant: float) -> Layer:
    """From the nearer of (x, y) and its mirror image, in units of an ellipse's own radii."""
    across = np.abs(X) - float(x)
    return (across / float(half_width)) ** 2 + ((Y - float(y) - float(slant) * across) / float(half_height)) ** 2


def _blob(x: float, y: float, half_width: float, half_height: float, slant: float = 0) -> Layer:
    return np.exp(-np.minimum(_radius_squared(x, y, half_width, half_height, slant), 20))


def _oval(x: float, y: float, half_width: float, half_height: float, slant: float = 0) -> Layer:
    inside = 1 - _radius_squared(x, y, half_width, half_height, slant)
    return np.clip(0.5 + inside * float(half_height) * PX_PER_UNIT / 3, 0, 1)


def _blend(under: Layer, over: Layer, cover: Layer) -> Layer:
    return under + (over - under) * cover[..., None]

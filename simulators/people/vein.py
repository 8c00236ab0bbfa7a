"""Synthetic infrared pictures of the back of a fist, with the wrist at the top."""

import cv2
import numpy as np
from cv2.typing import MatLike

from biostation.core.samples import Floats, Image

WIDTH_PX, HEIGHT_PX = 376, 280
WRIST_Y_PX, KNUCKLES_Y_PX = -40, 235
SEED = 0x7E14
LONG_VEINS, BRANCHES, PASSING_MARKS = 5, 9, 9
VEIN_DEPTH = 0.3  # the share of light that the clearest vein takes
SENSOR_NOISE = 1.5  # grey levels


def vein(person: int, attempt: int) -> Image:
    anatomy = np.random.default_rng([SEED, person])
    moment = np.random.default_rng([SEED, person, attempt, 1])
    half_width_px = anatomy.uniform(85, 105)
    skin = _fist(anatomy, half_width_px)
    lines = [_long_vein(anatomy, half_width_px, place) for place in np.linspace(-0.7, 0.7, LONG_VEINS)]
    lines += [_branch(anatomy, half_width_px) for _ in range(BRANCHES)]
    lines += [_branch(moment, half_width_px) for _ in range(PASSING_MARKS)]  # tendons and folds change with the grip
    rounded = 0.25 + 0.75 * cv2.GaussianBlur(skin, (0, 0), 9)
    hand = moment.uniform(165, 205) * skin * rounded * (1 - VEIN_DEPTH * _drawn(moment, lines))
    seen = _posed(moment, hand) + SENSOR_NOISE * moment.standard_normal(hand.shape, np.float32)
    return Image(seen.clip(0, 255).astype(np.uint8))


def _fist(random: np.random.Generator, half_width_px: float) -> MatLike:
    across = np.linspace(-1, 1, 33)
    knuckles_y = KNUCKLES_Y_PX + random.uniform(4, 8) * np.sin(4 * np.pi * across) - 15 * across**2
    wrist = random.uniform(0.55, 0.7)
    x = WIDTH_PX / 2 + half_width_px * np.array([-wrist, -1, *across, 1, wrist])
    y = np.array([WRIST_Y_PX, 150, *knuckles_y, 150, WRIST_Y_PX])
    outline = np.column_stack([x, y]).astype(np.int32)
    return cv2.GaussianBlur(cv2.fillPoly(np.zeros((HEIGHT_PX, WIDTH_PX), np.float32), [outline], (1,)), (0, 0), 2)


def _long_vein(random: np.random.Generator, half_width_px: float, place: float) -> Floats:
    fan = place * np.linspace(0.6, 1.1, 7) + random.normal(0, 0.09, 7).cumsum() + random.normal(0, 0.1)
    return np.column_stack([WIDTH_PX / 2 + half_width_px * fan, np.linspace(WRIST_Y_PX, KNUCKLES_Y_PX, 7)])


def _branch(random: np.random.Generator, half_width_px: float) -> Floats:
    start = np.array([WIDTH_PX / 2 + half_width_px * random.uniform(-0.9, 0.9), random.uniform(20, KNUCKLES_Y_PX)])
    heading = random.uniform(0, 2 * np.pi) + random.normal(0, 0.4, 5).cumsum()
    return np.cumsum([start, *15 * np.column_stack([np.cos(heading), np.sin(heading)])], axis=0)[1:]


def _drawn(random: np.random.Generator, lines: list[Floats]) -> MatLike:
    """How full each vein is differs from one moment to the next."""
    canvas = np.zeros((HEIGHT_PX, WIDTH_PX), np.float32)
    for line in lines:
        cv2.polylines(canvas, [line.astype(np.int32)], False, (random.uniform(0.5, 1),), thickness=5)
    return cv2.GaussianBlur(canvas, (0, 0), 2.5)


def _posed(random: np.random.Generator, hand: MatLike) -> MatLike:
    pose = cv2.getRotationMatrix2D((WIDTH_PX / 2, HEIGHT_PX / 2), random.uniform(-6, 6), random.uniform(0.96, 1.04))
    pose[0, 2] += random.uniform(-20, 20)
    pose[1, 2] += random.uniform(-8, 8)
    return cv2.warpAffine(hand, pose, (WIDTH_PX, HEIGHT_PX), borderMode=cv2.BORDER_REPLICATE)

"""Synthetic fingers: a wave that curves round a core, with a spiral in its phase for each minutia."""

import math

import cv2
import numpy as np

from biostation.core.samples import Floats, Image

WIDTH_PX, HEIGHT_PX, DPI = 256, 288, 500
SPACING_PX = 40  # of the jittered grid on which minutiae lie
GRID = np.arange(-4, 5) * SPACING_PX
SEED = 19794


def fingerprint(person: int, attempt: int) -> Image:
    """One touch of one person's finger: shifted, turned, stretched and pressed differently each time."""
    touch = np.random.default_rng([SEED, person, attempt + 1])
    rows, columns = np.indices((HEIGHT_PX, WIDTH_PX), np.float32)
    x, y = columns - WIDTH_PX / 2, rows - HEIGHT_PX / 2
    shift_x, shift_y, turn_rad = (touch.uniform(-most, most) for most in (14, 14, 0.25))
    skin_x = x * math.cos(turn_rad) - y * math.sin(turn_rad) + shift_x + 1.5 * _blotches(touch, 70)
    skin_y = x * math.sin(turn_rad) + y * math.cos(turn_rad) + shift_y + 1.5 * _blotches(touch, 70)
    ridges = np.cos(_phase(np.random.default_rng([SEED, person, 0]), skin_x, skin_y))
    pressure = touch.uniform(-0.25, 0.25) + 0.2 * _blotches(touch, 40)
    ink = (0.5 + 0.8 * (ridges + pressure + 0.35 * _blotches(touch, 3))).clip(0, 1)
    contact = (8 * (1 - np.hypot(x / touch.uniform(108, 125), y / touch.uniform(130, 150)))).clip(0, 1)
    grey = 235 - 190 * ink * contact + 3 * touch.standard_normal(x.shape, np.float32)
    return Image(grey.clip(0, 255).astype(np.uint8), DPI)


def _phase(finger: np.random.Generator, x: Floats, y: Floats) -> Floats:
    """A whorl whose centre is drawn out into a line; a long line makes it a loop."""
    core_x, core_y, lean, length, flatness, period_px = finger.uniform(
        (-30, -45, -0.7, 0, 0.85, 8.2), (30, 25, 0.7, 220, 1.15, 9.8)
    ).tolist()
    across = (x - core_x) * math.cos(lean) - (y - core_y) * math.sin(lean)
    along = (x - core_x) * math.sin(lean) + (y - core_y) * math.cos(lean)
    phase = np.hypot(across, flatness * (along - along.clip(0, length))) * (2 * math.pi / period_px)
    # Spirals of both senses alternate like a chessboard's squares, so that the period stays even.
    spirals = np.ones(x.shape, np.complex64)
    place = (x + 1j * y).astype(np.complex64)
    for row, grid_y in enumerate(GRID):
        for column, grid_x in enumerate(GRID):
            offset = complex(*finger.uniform(-0.45, 0.45, 2) * SPACING_PX)
            if finger.random() < 0.8:
                arm = (place - complex(grid_x, grid_y) - offset) * (1 / (3 * SPACING_PX))
                spirals *= arm if (row + column) % 2 else arm.conj()
    return np.asarray(phase + np.angle(spirals))


def _blotches(random: np.random.Generator, size_px: int) -> Floats:
    """Smooth noise with a deviation of about 1."""
    coarse = random.standard_normal((HEIGHT_PX // size_px + 1, WIDTH_PX // size_px + 1), np.float32)
    return np.asarray(cv2.resize(coarse, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_CUBIC))

"""Synthetic depth frames beyond the simulator's ordinary ones."""

import cv2
import numpy as np

from biostation.core.samples import DepthImage
from biostation.simulators.people.face3d import CENTRE_PX, FOCAL_PX, HEIGHT_PX, WALL_MM, WIDTH_PX, head, scene

RAYS = (
    np.dstack(
        [
            *np.meshgrid(np.arange(WIDTH_PX) - CENTRE_PX[0], np.arange(HEIGHT_PX) - CENTRE_PX[1]),
            np.full((480, 640), FOCAL_PX),
        ]
    )
    / FOCAL_PX
)
WALL = np.full((HEIGHT_PX, WIDTH_PX), WALL_MM, np.float32)


def frame(*layers, noise_mm=0.7, grain_px=0.3):
    """The nearest of the layers at each pixel. A stereo camera's noise is shared by neighbours: it has a grain."""
    noise = cv2.GaussianBlur(np.random.default_rng(0).standard_normal(WALL.shape, np.float32), (0, 0), grain_px)
    depth_mm = np.minimum.reduce([WALL, *layers]) + noise * (noise_mm / noise.std())
    return DepthImage(np.rint(depth_mm).astype(np.float32), FOCAL_PX, CENTRE_PX)


def person(number=0, turn_deg=(0, 0, 0), place_mm=(0, -30, 750)):
    return scene(head(number, np.random.default_rng(number)), np.array(turn_deg, float), np.array(place_mm, float))


def sheet(distance_mm=550, turn_deg=(0, 0, 0), radius_mm=np.inf, size_mm=(210, 297), oval=False, aside_mm=0):
    """Paper, bent about its long axis."""
    x, y = np.meshgrid(*(np.arange(-side / 2, side / 2, 0.7) for side in size_mm))
    on_it = np.hypot(x / size_mm[0], y / size_mm[1]) < (0.5 if oval else 1)
    points = cv2.Rodrigues(np.radians(turn_deg))[0] @ np.array([x, y, x**2 / (2 * radius_mm)])[:, on_it]
    points += [[aside_mm], [-20], [distance_mm]]
    columns, rows = np.rint(points[:2] * FOCAL_PX / points[2] + np.array(CENTRE_PX)[:, None]).astype(int)
    depth_mm = WALL.copy()
    np.minimum.at(depth_mm.reshape(-1), rows * WIDTH_PX + columns, points[2].astype(np.float32))
    return depth_mm


def ball(radius_mm, distance_mm=750):
    squared = (RAYS**2).sum(axis=2)
    discriminant = distance_mm**2 - squared * (distance_mm**2 - radius_mm**2)
    return np.where(discriminant > 0, (distance_mm - np.sqrt(np.abs(discriminant))) / squared, WALL)

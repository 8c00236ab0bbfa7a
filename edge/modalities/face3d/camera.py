"""A depth frame with its camera's geometry, which is assumed where the frame does not tell it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from biostation.core.errors import TryAgain
from biostation.core.samples import DepthImage, Floats

FEWEST_PIXELS_A_SIDE = 40
NARROWEST_WHOLE_FRAME_PX = 320
WIDE_FOCAL, STANDARD_FOCAL = 0.5, 0.6  # of the frame's width: a RealSense D435 at 16:9 and at 4:3
KINECT_FOCAL_PX = 365.0
FOCAL_RANGE_PX = (50, 5000)
FURTHEST_READING_MM = 3000  # anything beyond is the room

CAMERA_HINT = "Ask the assistant to check the depth camera."


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    depth_mm: NDArray[np.float32]
    focal_px: float
    centre_px: tuple[float, float]

    @classmethod
    def of(cls, image: DepthImage) -> Self:
        if image.depth_mm.ndim != 2 or min(image.depth_mm.shape) < FEWEST_PIXELS_A_SIDE:
            raise TryAgain("the depth frame is too small to hold a face", CAMERA_HINT)
        height, width = image.depth_mm.shape
        focal_px = assumed_focal_px(width, height) if image.focal_px is None else image.focal_px
        centre_px = image.centre_px or ((width - 1) / 2, (height - 1) / 2)
        if not (FOCAL_RANGE_PX[0] <= focal_px <= FOCAL_RANGE_PX[1] and math.hypot(*centre_px) < FOCAL_RANGE_PX[1]):
            raise TryAgain("the depth camera's geometry is impossible", CAMERA_HINT)
        return cls(image.depth_mm, focal_px, centre_px)

    def part(self, rows: slice, columns: slice, step: int) -> Self:
        """Every `step`th pixel of a window, with 0 for any reading that is out of range or no number."""
        depth_mm = self.depth_mm[rows, columns][::step, ::step]
        readings = np.where((depth_mm > 0) & (depth_mm < FURTHEST_READING_MM), depth_mm, 0).astype(np.float32)
        x, y = self.centre_px
        centre_px = ((x - (columns.start or 0)) / step, (y - (rows.start or 0)) / step)
        return type(self)(readings, self.focal_px / step, centre_px)

    def points_mm(self, chosen: NDArray[np.bool_]) -> Floats:
        """(3, n): x to the right, y down, and z toward the camera, so negative."""
        rows, columns = np.nonzero(chosen)
        depth_mm = self.depth_mm[chosen]
        pitch_mm = depth_mm / self.focal_px
        x, y = self.centre_px
        return np.array([(columns - x) * pitch_mm, (rows - y) * pitch_mm, -depth_mm], np.float32)

    def pixel_of(self, x_mm: float, y_mm: float, distance_mm: float) -> tuple[int, int]:
        """Column and row, neither below 0."""
        scale = self.focal_px / distance_mm
        return max(0, round(self.centre_px[0] + x_mm * scale)), max(0, round(self.centre_px[1] + y_mm * scale))


def assumed_focal_px(width: int, height: int) -> float:
    """A 16:9 or 4:3 frame is a whole RealSense frame; any other is a Kinect v2's, or a crop from a camera like it."""
    if width < NARROWEST_WHOLE_FRAME_PX or width < 1.3 * height:
        return KINECT_FOCAL_PX
    return width * (WIDE_FOCAL if width > 1.55 * height else STANDARD_FOCAL)

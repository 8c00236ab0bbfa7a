"""Height maps on a regular grid, and the patches of points that are laid on them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.height_maps import EMPTY_MM, splat
from biostation.edge.modalities.face3d.segmentation import NEIGHBOURS, POINT_SPACING_MM

UNMOVED = np.eye(3, 4, dtype=np.float32)
LEAST_DENSITY = 0.2  # of the points that a surface facing the camera gives


@dataclass(frozen=True)
class Grid:
    shape: tuple[int, int]
    cell_mm: float
    blur_mm: float

    @cached_property
    def position_mm(self) -> Floats:
        """(2, rows, columns): x and y."""
        y, x = ((np.arange(side, dtype=np.float32) - (side - 1) / 2) * self.cell_mm for side in self.shape)
        return np.array(np.meshgrid(x, y))

    def sums(self, points_mm: Floats, pose: Floats) -> Floats:
        """Heights times density, and density: 1 where the surface faced the camera, and less where it was aslant."""
        blurred = cv2.GaussianBlur(
            splat(points_mm, pose, self.shape, self.cell_mm), (0, 0), self.blur_mm / self.cell_mm
        )
        return np.asarray(blurred * (POINT_SPACING_MM / self.cell_mm) ** 2)

    def normals(self, heights_mm: Floats) -> Floats:
        """(3, rows, columns), of unit length."""
        down, across = np.gradient(heights_mm, self.cell_mm)
        return np.asarray(np.array([-across, -down, np.ones_like(down)]) / np.sqrt(1 + across**2 + down**2))

    def patch(self, heights_mm: Floats, weights: Floats) -> Floats:
        """The cells that have a weight and a slope, as `align` takes them."""
        usable = (weights > 0) & is_seen(np.asarray(cv2.erode(heights_mm, NEIGHBOURS), np.float32))
        cells = np.array([*self.position_mm, heights_mm, *self.normals(heights_mm), weights], np.float32)
        return np.ascontiguousarray(cells[:, usable])


def heights_of(sums: Floats) -> NDArray[np.float32]:
    total, density = sums[..., 0], sums[..., 1]
    return np.where(density > LEAST_DENSITY, total / np.maximum(density, LEAST_DENSITY), np.float32(EMPTY_MM))


def is_seen(heights_mm: Floats) -> NDArray[np.bool_]:
    return heights_mm > EMPTY_MM / 100


def quadratic_terms(x: Floats, y: Floats) -> Floats:
    """(n, 6), in float64: to fit a surface that has a tilt and a curvature, but no detail."""
    return np.column_stack([x * x / 2, x * y, y * y / 2, x, y, np.ones(len(x))])

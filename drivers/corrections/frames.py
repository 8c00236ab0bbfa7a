"""Corrections for the sensors that give frames."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, TypeAlias

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.polynomial.chebyshev import chebgrid2d
from pydantic import NonNegativeInt, PositiveInt

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import DepthImage, Floats, Image
from biostation.core.validation import Strict
from biostation.drivers.corrections.series import Matrix, Vector

Size: TypeAlias = tuple[PositiveInt, PositiveInt]  # width, height

_NEIGHBOURS = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])


class Lens(Strict):
    """OpenCV's pinhole model."""

    size_px: Size
    matrix: Matrix
    distortion: tuple[float, float, float, float, float]  # k1, k2, p1, p2, k3


class Registration(Strict):
    """A point of this camera's space is `rotation @ point + translation_mm` in the other's."""

    other: Lens
    rotation: Matrix
    translation_mm: Vector


class CameraCorrection(Strict):
    kind: Literal["camera"] = "camera"
    lens: Lens
    registration: Registration | None = None

    def apply(self, sample: Image) -> Image:
        _require_size(sample, self.lens.size_px)
        pixels = cv2.remap(sample.pixels, *self._maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return replace(sample, pixels=np.asarray(pixels, np.uint8))

    @cached_property
    def _maps(self) -> tuple[MatLike, MatLike]:
        """The focal length is kept, and with it the size of a face in the middle of the picture."""
        matrix, distortion = np.array(self.lens.matrix), np.array(self.lens.distortion)
        return cv2.initUndistortRectifyMap(matrix, distortion, np.eye(3), matrix, self.lens.size_px, cv2.CV_16SC2)


class VeinCorrection(Strict):
    kind: Literal["vein"] = "vein"
    size_px: Size
    shading: list[list[float]]  # Chebyshev coefficients, by row and column, of the log of the light beside the centre's
    dead_px: list[tuple[NonNegativeInt, NonNegativeInt]]  # x, y

    def apply(self, sample: Image) -> Image:
        _require_size(sample, self.size_px)
        pixels = np.asarray(cv2.multiply(sample.pixels, self.gain, dtype=cv2.CV_8U), np.uint8)
        if self.dead_px:
            dead = np.array(self.dead_px)
            around = np.clip(dead[:, None] + _NEIGHBOURS, 0, np.subtract(self.size_px, 1))
            pixels[dead[:, 1], dead[:, 0]] = np.median(pixels[around[..., 1], around[..., 0]], axis=1)
        return replace(sample, pixels=pixels)

    @cached_property
    def gain(self) -> Floats:
        across, down = (np.linspace(-1, 1, side) for side in self.size_px)
        return np.asarray(np.exp(-chebgrid2d(down, across, np.array(self.shading))), np.float32, order="C")


class DepthCorrection(Strict):
    kind: Literal["depth"] = "depth"
    scale: float
    offset_mm: float

    def apply(self, sample: DepthImage) -> DepthImage:
        depth_mm = sample.depth_mm * np.float32(self.scale) + np.float32(self.offset_mm)
        depth_mm[(sample.depth_mm <= 0) | (depth_mm < 0)] = 0
        return replace(sample, depth_mm=depth_mm)


def _require_size(image: Image, size_px: Size) -> None:
    height, width = image.pixels.shape[:2]
    if (width, height) != size_px:
        cause = f"The camera gives {width} x {height} pixels, but was calibrated at {size_px[0]} x {size_px[1]}"
        raise DeviceError(Fault.PROTOCOL, cause, "Set its width and height back, or run `biostation calibrate` again.")

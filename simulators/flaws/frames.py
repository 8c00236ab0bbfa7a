"""Flaws of the sensors that give frames."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from cv2.typing import MatLike
from pydantic import Field

from biostation.core.samples import DepthImage, Floats, Image
from biostation.core.validation import Strict
from biostation.simulators.flaws.series import Gain

FOCAL_WIDTHS = 0.9  # the simulated cameras' focal length, as a share of the picture's width


class DepthFlaws(Strict):
    scale: Gain = 1
    offset_mm: float = 0

    def __call__(self, truth: DepthImage) -> DepthImage:
        read_mm = (truth.depth_mm * np.float32(self.scale) + np.float32(self.offset_mm)).clip(0)
        return replace(truth, depth_mm=np.where(truth.depth_mm > 0, read_mm, 0))


class PictureFlaws(Strict):
    lens_distortion: float = Field(0, ge=-0.25, le=0.25)  # OpenCV's k1; below 0 is a barrel
    vignetting: float = Field(0, ge=0, lt=1)  # the share of the light that is lost in the corners
    exposure: Gain = 1
    dead_pixels: int = Field(0, ge=0, le=100_000)  # half are black and half white
    seed: int = Field(0, ge=0)

    def __call__(self, truth: Image) -> Image:
        pixels: MatLike = truth.pixels.copy()
        if self.lens_distortion:
            maps = _lens(pixels.shape[1], pixels.shape[0], self.lens_distortion)
            pixels = cv2.remap(pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if self.vignetting or self.exposure != 1:
            pixels = cv2.multiply(pixels, _light(pixels.shape, self.vignetting), scale=self.exposure, dtype=cv2.CV_8U)
        rows, columns = np.random.default_rng(self.seed).integers(pixels.shape[:2], size=(self.dead_pixels, 2)).T
        pixels[rows[::2], columns[::2]], pixels[rows[1::2], columns[1::2]] = 0, 255
        return replace(truth, pixels=np.asarray(pixels, np.uint8))


def camera_matrix(width: int, height: int) -> Floats:
    focal_px = FOCAL_WIDTHS * width
    return np.array([[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]])


@lru_cache(maxsize=4)
def _lens(width: int, height: int, k1: float) -> tuple[MatLike, MatLike]:
    matrix, distortion = camera_matrix(width, height), np.array([k1, 0, 0, 0])
    return cv2.initInverseRectificationMap(matrix, distortion, np.eye(3), matrix, (width, height), cv2.CV_32FC1)


@lru_cache(maxsize=4)
def _light(shape: tuple[int, ...], vignetting: float) -> Floats:
    height, width = shape[:2]
    squares = np.add.outer(np.linspace(-height, height, height) ** 2, np.linspace(-width, width, width) ** 2)
    light = 1 - vignetting * squares / squares.max()
    return np.asarray(np.broadcast_to(light.T, shape[::-1]).T, np.float32, order="C")

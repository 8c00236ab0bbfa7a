"""Synthetic changes of light, focus and position, which teach a small cohort's model to expect other cameras."""

import cv2
import numpy as np

from biostation.core.samples import Floats
from biostation.edge.modalities.face.alignment import LANDMARKS_PX, Pixels


def smooth_field(shape: tuple[int, ...], knots: int, random: np.random.Generator) -> Floats:
    values = random.standard_normal((knots, knots), dtype=np.float32)
    return np.asarray(cv2.resize(values, shape[1::-1], interpolation=cv2.INTER_CUBIC))


def relit(grey: Pixels, random: np.random.Generator) -> Pixels:
    """The same picture under uneven light, through another lens and sensor."""
    levels = (grey / np.float32(255)) ** random.uniform(0.7, 1.6)
    levels *= np.exp(
        random.uniform(0, 0.3) * (smooth_field(grey.shape, 3, random) + smooth_field(grey.shape, 8, random) / 2)
    )
    levels *= random.uniform(130, 270) / max(float(levels.max()), 1e-3)
    blurred = cv2.GaussianBlur(levels, (0, 0), random.uniform(0.2, 1.2))
    noise = random.uniform(0, 4) * random.standard_normal(grey.shape, dtype=np.float32)
    return np.asarray(np.clip(blurred + noise, 0, 255), dtype=np.uint8)


def misplaced(amount: float, random: np.random.Generator) -> Floats:
    """A matrix that moves the aligned frame about the face. At an amount of 1 it errs as the Haar detector does."""
    turn_deg, growth, *shift_px = amount * random.normal(0, (9, 0.09, 4, 4))
    matrix = np.asarray(cv2.getRotationMatrix2D(LANDMARKS_PX.mean(axis=0).tolist(), turn_deg, np.exp(growth)), float)
    matrix[:, 2] += shift_px
    return matrix

"""The vein pattern of a hand: at each point of a small grid, how much it looks like a vein, and which way that runs."""

from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from biostation.edge.kernels.curvature import MARGIN_PX, valley_curvature
from biostation.edge.modalities.vein.region import Hand

GRID = 64
RIM_PX = 3  # of the patch, left out along the outline
BLACK_OFFSET = 8  # grey levels; keeps the logarithm from blowing up the noise in shadows
NEIGHBOURHOOD_CELLS = 2.5
BLANK_SKIN_FLOOR = 0.5  # of the hand's median energy; limits how far skin without veins is amplified
USUAL_OVERLAP_CELLS = GRID * GRID / 2
TINY = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Valleys:
    """The dark lines in a hand's patch."""

    shade: MatLike  # the logarithm of brightness, in which a vein is as deep under any lamp
    curvature: MatLike
    direction: MatLike  # 2 channels: cosine and sine of the doubled angle, times the root of the curvature


def find_valleys(hand: Hand) -> Valleys:
    shade = cv2.log(hand.levels + BLACK_OFFSET)
    # The skin is continued past the outline, so that the outline itself makes no valley.
    shade = np.where(hand.skin, shade, local_mean(shade, hand.skin.astype(np.float32), RIM_PX))
    cosine, sine = valley_curvature(shade)
    curvature = cv2.magnitude(cosine, sine)
    softening = 1 / np.sqrt(curvature + TINY)  # or a few thick veins would outweigh all the others
    return Valleys(without_margin(shade), curvature, cv2.merge([cosine * softening, sine * softening]))


def vein_pattern(hand: Hand, valleys: Valleys) -> MatLike:
    """(GRID, GRID, 3): the two channels of direction, of mean energy 1, and the share of each cell that is skin."""
    inside = inner_skin(hand, RIM_PX).astype(np.float32)
    masked = np.dstack([valleys.direction * inside[..., None], inside])
    cosine, sine, skin = cv2.split(cv2.resize(masked, (GRID, GRID), interpolation=cv2.INTER_AREA))
    energy = local_mean(cosine**2 + sine**2, skin, NEIGHBOURHOOD_CELLS)
    gain = 1 / np.sqrt(energy + BLANK_SKIN_FLOOR * np.median(energy[skin > 0.5]) + TINY)
    # All hands have veins that run toward the wrist. Without the prevailing direction, only their places count.
    cosine, sine = (part - skin * local_mean(part, skin, NEIGHBOURHOOD_CELLS) for part in (cosine * gain, sine * gain))
    scale = np.sqrt(skin.sum() / (np.sum(cosine**2 + sine**2) + TINY))
    return cv2.merge([cosine * scale, sine * scale, skin])


def likeness(first: MatLike, second: MatLike) -> float:
    """Correlation on the skin that both show. Chance correlation grows as that shrinks, so it is scaled to match."""
    (cosine_1, sine_1, skin_1), (cosine_2, sine_2, skin_2) = cv2.split(first), cv2.split(second)
    shared = np.vdot(cosine_1, cosine_2) + np.vdot(sine_1, sine_2)
    energies = np.vdot(cosine_1**2 + sine_1**2, skin_2) * np.vdot(cosine_2**2 + sine_2**2, skin_1)
    overlap = np.vdot(skin_1, skin_2) / USUAL_OVERLAP_CELLS
    return float(shared * np.sqrt(overlap / (energies + TINY)))


def inner_skin(hand: Hand, rim_px: int) -> MatLike:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * rim_px + 1, 2 * rim_px + 1))
    return without_margin(cv2.erode(hand.skin, disc))


def without_margin(patch: MatLike) -> MatLike:
    return patch[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]


def local_mean(values: MatLike, weights: MatLike, sigma: float) -> MatLike:
    return blurred(values * weights, sigma) / (blurred(weights, sigma) + TINY)


def blurred(values: MatLike, sigma: float) -> MatLike:
    return cv2.GaussianBlur(values, (0, 0), sigma)

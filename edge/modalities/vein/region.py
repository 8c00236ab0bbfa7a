"""Finds the hand in a picture and resamples it to one size, whatever the sensor and the distance."""

from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from biostation.core.errors import TryAgain
from biostation.core.samples import Floats, Image
from biostation.edge.kernels.curvature import MARGIN_PX

PATCH_PX = 128
PATCH_RADII = 2.8  # the patch's side, in radii of the largest circle that fits in the hand
THUMBNAIL_PX = 160
SIDE_LIMITS_PX = (48, 16384)
SMALLEST_RADIUS_PX = 20
DARKEST_HAND = 16  # grey level
BLACK_FRAME_SHARE = 0.08  # of the brightest level
BACKDROP_SHARE = 0.45  # of the hand's level; anything brighter is shade on a hand that fills the picture
PLAIN_BACKDROP_SHARE = 0.75  # the same, where the picture falls cleanly into two levels
PLAIN_SPREAD = 0.15  # the share of the variance left within those levels; an even slope of shade leaves 0.25
EDGE_SHARE = 0.2  # of the way from the backdrop's level to the hand's

PRESENT_HAND = "Hold your bare hand over the sensor."
USE_SENSOR = "Use the infrared sensor's own picture."


class NoHand(TryAgain):
    """As opposed to a hand that is badly placed or lit."""


@dataclass(frozen=True, eq=False, repr=False)
class Hand:
    """A square patch about the middle of the hand, with the margin that the curvature kernel takes off."""

    levels: MatLike  # float32, 0 to 255
    skin: MatLike  # uint8, 1 on the hand
    centre_px: Floats  # x and y in the picture
    radius_px: float
    fills_picture: bool  # no outline was found, so this may be no hand at all


def find_hand(image: Image) -> Hand:
    grey = _grey(image)
    left, top, right, bottom = _lit_box(grey)
    lit = grey[top:bottom, left:right]
    thumbnail = _thumbnail(lit)
    skin = _skin(thumbnail)
    zoom = np.divide(lit.shape, thumbnail.shape)[::-1]
    centre, radius = _middle(skin)
    centre_px, radius_px = (centre + 0.5) * zoom, radius * float(zoom.mean())
    if radius_px < SMALLEST_RADIUS_PX:
        raise TryAgain("the hand is too small in the picture", "Bring your hand closer to the sensor.")
    step_px = PATCH_RADII * radius_px / PATCH_PX
    levels = _patch(lit, centre_px, np.full(2, step_px))
    on_skin = _patch(skin * 255, centre_px / zoom, step_px / zoom, cv2.BORDER_CONSTANT) > 127
    return Hand(levels, on_skin.astype(np.uint8), centre_px + np.array([left, top]), radius_px, bool(skin.all()))


def _grey(image: Image) -> MatLike:
    pixels = image.pixels
    shortest, longest = SIDE_LIMITS_PX
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or pixels.dtype != np.uint8:
        raise TryAgain("the picture is neither 8-bit grey nor colour", USE_SENSOR)
    if not all(shortest <= side <= longest for side in pixels.shape[:2]):
        raise TryAgain(f"the picture is not {shortest} to {longest} pixels a side", USE_SENSOR)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels


def _shrunk(grey: MatLike, factors: Floats | float, interpolation: int) -> MatLike:
    width, height = np.maximum(np.rint(np.divide(grey.shape[::-1], factors)), 1).astype(int)
    return cv2.resize(grey, (width, height), interpolation=interpolation)


def _thumbnail(grey: MatLike) -> MatLike:
    """Sampled, not averaged, so that an empty frame of any size costs next to nothing."""
    return cv2.medianBlur(_shrunk(grey, max(max(grey.shape) / THUMBNAIL_PX, 1), cv2.INTER_LINEAR), 3)


def _lit_box(grey: MatLike) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of what a black frame surrounds."""
    thumbnail = _thumbnail(grey)
    brightest = int(thumbnail.max())
    if brightest < DARKEST_HAND:
        raise NoHand("no hand is in the picture", PRESENT_HAND)
    x, y, width, height = cv2.boundingRect((thumbnail > BLACK_FRAME_SHARE * brightest).astype(np.uint8))
    zoom = np.tile(np.divide(grey.shape, thumbnail.shape)[::-1], 2)
    left, top, right, bottom = np.rint(zoom * (x, y, x + width, y + height)).astype(int)
    return left, top, right, bottom


def _skin(thumbnail: MatLike) -> MatLike:
    """The largest bright shape, with its holes filled."""
    split, _ = cv2.threshold(thumbnail, 0, 1, cv2.THRESH_OTSU)
    darker, brighter = thumbnail[thumbnail <= split], thumbnail[thumbnail > split]
    if not darker.size or not brighter.size:
        return np.ones_like(thumbnail)
    backdrop, hand = np.percentile(darker, 25), np.median(brighter)
    spread = (darker.size * darker.var() + brighter.size * brighter.var()) / (thumbnail.size * thumbnail.var())
    if backdrop > hand * (PLAIN_BACKDROP_SHARE if spread < PLAIN_SPREAD else BACKDROP_SHARE):
        return np.ones_like(thumbnail)
    bright = (thumbnail > backdrop + EDGE_SHARE * (hand - backdrop)).astype(np.uint8)
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(outlines, key=cv2.contourArea)
    return cv2.fillPoly(np.zeros(thumbnail.shape, np.uint8), [largest], (1,))


def _middle(skin: MatLike) -> tuple[Floats, float]:
    """Centre and radius of the hand's broad part. Depth inside the outline is little moved by fingers and forearm."""
    depth = cv2.distanceTransform(np.pad(skin, 1), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    moments = cv2.moments(depth * depth)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"], float(depth.max())


def _patch(grey: MatLike, centre_px: Floats, step_px: Floats, border: int = cv2.BORDER_REPLICATE) -> MatLike:
    """Averages pixels before it samples them, so that hair and noise do not alias into lines."""
    shrunk = _shrunk(grey, np.maximum(step_px, 1), cv2.INTER_AREA)
    zoom = np.divide(shrunk.shape, grey.shape)[::-1]
    side = PATCH_PX + 2 * MARGIN_PX
    origin = (centre_px - step_px * (side - 1) / 2) * zoom - 0.5
    to_source = np.column_stack([np.diag(step_px * zoom), origin])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(shrunk.astype(np.float32), to_source, (side, side), flags=flags, borderMode=border)

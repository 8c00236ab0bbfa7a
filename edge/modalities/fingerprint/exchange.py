"""Other systems' minutiae in, and ours out."""

import cv2
import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Arrays, Floats, Minutiae
from biostation.edge.kernels.minutia_descriptors import COS, RELIABILITY, SIN, X, Y
from biostation.edge.modalities.fingerprint.impression import USUAL_PERIOD_INCH, Impression, impressions_in, pack_field
from biostation.edge.modalities.fingerprint.quality import FEWEST_MINUTIAE
from biostation.edge.modalities.fingerprint.scaling import MOST_RIDGES

MOST_MINUTIAE = 255
MINUTIA_RELIABILITY = 0.7  # of each alike, since vendors' quality figures share no scale
SKIN_CLARITY = 0.55  # a record does not say where its maker could not see
MARGIN_CELLS = 2  # of skin beyond the outermost minutiae
LEAST_EXPORTED_RELIABILITY = 0.25  # other matchers take every minutia at its word
USUAL_DPI = 500
PERIODS_AT_USUAL_DPI_PX = (6.5, 13)


def impression_of_minutiae(minutiae: Minutiae) -> Impression:
    _check(minutiae)
    cell_px = minutiae.dpi * USUAL_PERIOD_INCH
    left_px, top_px = corner_px = minutiae.position_px.min(axis=0) - (MARGIN_CELLS + 1) * cell_px
    x, y = ((minutiae.position_px - corner_px) / cell_px).T
    points = np.array(
        [x, y, np.cos(minutiae.angle_rad), -np.sin(minutiae.angle_rad), np.full(len(x), MINUTIA_RELIABILITY)],
        np.float32,
    )
    skin = _skin_between(points)
    field = pack_field(_flow_between(points, skin.shape), np.zeros(skin.shape), SKIN_CLARITY * skin)
    kind = minutiae.kind.astype(np.int8)
    return Impression(points, kind, field, 1.0, cell_px, left_px, top_px, *minutiae.size_px, minutiae.dpi, False)


def minutiae_of(template: Arrays) -> list[Minutiae]:
    """The reliable minutiae of each enrolled touch, in the pixels of its own frame."""
    return [_exported(impression) for impression in impressions_in(template)]


def _check(minutiae: Minutiae) -> None:
    remedy = "Make the record again from a clear scan of one fingertip."
    if not FEWEST_MINUTIAE <= len(minutiae.position_px) <= MOST_MINUTIAE:
        raise TryAgain(f"The record does not hold between {FEWEST_MINUTIAE} and {MOST_MINUTIAE} minutiae", remedy)
    numbers = np.concatenate([minutiae.position_px.ravel(), minutiae.angle_rad, [minutiae.dpi]])
    if not np.isfinite(numbers).all() or minutiae.dpi <= 0:
        raise TryAgain("The record's positions, angles or resolution are not usable numbers", remedy)
    if np.ptp(minutiae.position_px, axis=0).max() > MOST_RIDGES * USUAL_PERIOD_INCH * minutiae.dpi:
        raise TryAgain("At the record's resolution, its minutiae lie too far apart for one fingertip", remedy)


def _skin_between(points: Floats) -> Floats:
    """1 in the cells of the minutiae's convex hull and its margin."""
    cells = np.ascontiguousarray(points[:COS].T, dtype=np.int32)
    skin = np.zeros(cells.max(axis=0)[::-1] + MARGIN_CELLS + 1, np.uint8)
    cv2.fillConvexPoly(skin, cv2.convexHull(cells), (1,))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * MARGIN_CELLS + 1,) * 2)
    return cv2.dilate(skin, disc).astype(np.float32)


def _flow_between(points: Floats, shape: tuple[int, ...]) -> Floats:
    """The ridges' normal in each cell, from the directions of the nearest minutiae."""
    y, x = (np.arange(side, dtype=np.float32)[:, None] + 0.5 for side in shape)
    weight = 1 / np.square((y - points[Y])[:, None] ** 2 + (x - points[X]) ** 2 + 1)
    doubled = weight @ np.column_stack([points[SIN] ** 2 - points[COS] ** 2, -2 * points[COS] * points[SIN]])
    return np.asarray(np.arctan2(doubled[..., 1], doubled[..., 0]) / 2)


def _exported(impression: Impression) -> Minutiae:
    reliability = impression.points[RELIABILITY]
    # A faint print gives up its best few all the same, so that its record can be read back.
    kept = reliability >= min(LEAST_EXPORTED_RELIABILITY, np.sort(reliability)[-FEWEST_MINUTIAE])
    points = impression.points[:, kept].astype(np.float64)
    position_px = points[:COS].T * impression.cell_px + (impression.left_px, impression.top_px)
    angle_rad = np.arctan2(-points[SIN], points[COS]) % (2 * np.pi)
    size_px = int(impression.width_px), int(impression.height_px)
    return Minutiae(position_px, angle_rad, impression.kind[kept], points[RELIABILITY], size_px, _dpi(impression))


def _dpi(impression: Impression) -> float:
    """A record must state one. Nearly every reader has 500 dpi, so only the ridges' period can speak against that."""
    if impression.dpi:
        return float(impression.dpi)
    period_px = impression.period * impression.cell_px
    finest, coarsest = PERIODS_AT_USUAL_DPI_PX
    return float(USUAL_DPI if finest <= period_px <= coarsest else period_px / USUAL_PERIOD_INCH)

"""From a picture to minutiae and a coarse ridge field."""

import math

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats, Image
from biostation.edge.kernels.minutia_descriptors import COS, RELIABILITY, SIN, X, Y
from biostation.edge.kernels.ridge_phase import PERIOD_PX
from biostation.edge.modalities.fingerprint.impression import Impression, pack_field
from biostation.edge.modalities.fingerprint.ridges import STEPS_A_PERIOD, Ridges, trace_ridges
from biostation.edge.modalities.fingerprint.scaling import scale_to_period

LEAST_RELIABILITY = 0.1
MOST_CANDIDATES = 400
MOST_MINUTIAE = 150
CROWDING_PERIODS = 0.8
KIND_REACH_PERIODS = 0.4
ENDING, BIFURCATION = 1, 2


def impression_of_image(image: Image) -> Impression:
    scaled = scale_to_period(image)
    ridges = trace_ridges(scaled.pixels)
    points = _minutiae(ridges)
    centres = (slice(STEPS_A_PERIOD // 2, None, STEPS_A_PERIOD),) * 2
    log_period, clarity = np.log(ridges.period_px[centres] / PERIOD_PX), ridges.clarity[centres]
    return Impression(
        points=points,
        kind=_kinds(ridges, points),
        field=pack_field(ridges.normal_rad[centres], log_period, clarity),
        period=math.exp(np.vdot(log_period, clarity) / (clarity.sum() + 1)),
        cell_px=scaled.period_px,
        left_px=scaled.corner_px[0],
        top_px=scaled.corner_px[1],
        width_px=image.pixels.shape[1],
        height_px=image.pixels.shape[0],
        dpi=image.dpi or 0.0,
        field_measured=True,
    )


def _minutiae(ridges: Ridges) -> Floats:
    """The spirals of the phase. Each points along the flow to its side with the extra ridge, as ISO's minutiae do."""
    spirals = np.flatnonzero((ridges.winding != 0) & (ridges.clarity > LEAST_RELIABILITY))
    clearest = spirals[np.argsort(-ridges.clarity.ravel()[spirals], kind="stable")[:MOST_CANDIDATES]]
    at = row, column = np.unravel_index(clearest, ridges.winding.shape)
    sense, normal_rad = np.sign(ridges.winding[at]), ridges.normal_rad[at]
    x, y = (column + 1) / STEPS_A_PERIOD, (row + 1) / STEPS_A_PERIOD  # a spiral lies between four responses
    points = np.array([x, y, sense * np.sin(normal_rad), -sense * np.cos(normal_rad), ridges.clarity[at]], np.float32)
    # Scars, cores and smudges give spirals in clumps, which share one minutia's worth of trust.
    squared_distance = (points[X] - points[X, :, None]) ** 2 + (points[Y] - points[Y, :, None]) ** 2
    points[RELIABILITY] /= np.exp(-np.minimum(squared_distance / (2 * CROWDING_PERIODS**2), 20)).sum(axis=1)
    return np.ascontiguousarray(points[:, points[RELIABILITY] > LEAST_RELIABILITY][:, :MOST_MINUTIAE])


def _kinds(ridges: Ridges, points: Floats) -> NDArray[np.int8]:
    """An ending has its dark ridge ahead and a light valley behind; a bifurcation has them the other way round."""
    steps = np.array([[1], [-1]]) * KIND_REACH_PERIODS
    rows, columns = ridges.phase_rad.shape
    column = ((points[X] + steps * points[COS]) * STEPS_A_PERIOD).astype(int).clip(0, columns - 1)
    row = ((points[Y] + steps * points[SIN]) * STEPS_A_PERIOD).astype(int).clip(0, rows - 1)
    ahead, behind = np.cos(ridges.phase_rad[row, column])
    return np.where(ahead < behind, ENDING, BIFURCATION).astype(np.int8)

"""Tells a picture from a head. Paper can be tilted and bent, but only one way at a time, and it has no relief."""

import numpy as np

from biostation.edge.modalities.face3d.grid import quadratic_terms
from biostation.edge.modalities.face3d.pose import VIEW, view_of
from biostation.edge.modalities.face3d.segmentation import Head

DISC_MM = 65  # the radius that is looked at; fingers hold a picture further out
FEWEST_CELLS = 150
LEAST_SPREAD_MM = 15  # the standard deviation of the disc's points, the narrow way; an arm or a rim has less
MOST_RELIEF_MM = 3.0  # RMS, sensor noise included
LEAST_RADIUS_MM = 550  # of the straighter direction; no part of a head is that straight and smooth


def is_flat(head: Head) -> bool:
    points_mm = np.array([*VIEW.position_mm, view_of(head)]).reshape(3, -1)
    # The middle of a bent sheet lies off the sheet, so the disc is put on the surface that is nearest to it.
    centre_mm = points_mm[:, np.argmin(np.linalg.norm(points_mm, axis=0)), None]
    disc_mm = points_mm[:, np.linalg.norm(points_mm - centre_mm, axis=0) < DISC_MM]
    if disc_mm.shape[1] < FEWEST_CELLS:
        return False
    variances, axes = np.linalg.eigh(np.cov(disc_mm))
    height_mm, x, y = axes.T @ (disc_mm - centre_mm)
    terms = quadratic_terms(x, y)
    shape = np.linalg.lstsq(terms, height_mm)[0]
    curvatures = np.linalg.eigvalsh([shape[:2], shape[1:3]])
    return bool(
        variances[1] > LEAST_SPREAD_MM**2
        and np.std(height_mm - terms @ shape) < MOST_RELIEF_MM
        and np.abs(curvatures).min() < 1 / LEAST_RADIUS_MM
    )

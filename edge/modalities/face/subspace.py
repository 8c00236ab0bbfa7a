"""Projects a face's descriptors onto the directions in which people differ more than one person's pictures do.

Each part is reduced alone, then all parts together. Two small steps can be learnt from a small cohort, and shipped.
"""

import numpy as np

from biostation.core.samples import Arrays, Floats, Integers
from biostation.edge.modalities.face.embedding import unit

PART_DIMENSIONS = 32
DIMENSIONS = 768
SHRINKAGE = 1.0  # this much of the mean variance is added in every direction, for changes that the cohort lacks
INT8_PEAK = 127


class Subspace:
    def __init__(self, arrays: Arrays) -> None:
        self._part_means, self._mean = arrays["part_means"], arrays["mean"]
        self._part_axes = arrays["part_axes"].astype(np.float32)
        self._axes = arrays["axes"] * arrays["axis_scales"]

    def face_likeness(self, parts: Floats) -> float:
        """The correlation with the cohort's mean face, in how each value changes from part to part."""
        pattern, usual = (unit((rows - rows.mean(axis=0)).ravel()) for rows in (parts, self._part_means))
        return float(pattern @ usual)

    def project(self, parts: Floats) -> Floats:
        return np.asarray((_joined(parts[None], self._part_means, self._part_axes)[0] - self._mean) @ self._axes)


def fit_subspace(described: Floats, person: Integers) -> Arrays:
    """The arrays of a `Subspace`, from (pictures, parts, values) and each picture's person, numbered from 0."""
    part_means = described.mean(axis=0)
    by_part = (described - part_means).transpose(1, 0, 2)
    part_axes = np.array([_discriminant_axes(part, person, PART_DIMENSIONS) for part in by_part], dtype=np.float16)
    joined = _joined(described, part_means, part_axes.astype(np.float32))
    mean = joined.mean(axis=0)
    axes = _discriminant_axes(joined - mean, person, DIMENSIONS)
    scales = np.abs(axes).max(axis=0) / INT8_PEAK
    return {
        "part_means": part_means,
        "part_axes": part_axes,
        "mean": mean,
        "axes": np.rint(axes / scales).astype(np.int8),
        "axis_scales": scales.astype(np.float32),
    }


def _joined(described: Floats, part_means: Floats, part_axes: Floats) -> Floats:
    """Each part gets unit length, so that one covered or shaded part cannot outweigh the others."""
    reduced = unit((described - part_means).transpose(1, 0, 2) @ part_axes)
    return reduced.transpose(1, 0, 2).reshape(len(described), -1)


def _discriminant_axes(centred: Floats, person: Integers, count: int) -> Floats:
    """Fisher's LDA, which gives one direction fewer than there are people, filled up by PCA of what it leaves.

    Both work where the variation within a person has been whitened. LDA takes at most half of the directions.
    """
    means = np.array([centred[person == number].mean(axis=0) for number in range(person.max() + 1)])
    variances, directions = _principal(centred - means[person])
    whitening = directions / np.sqrt(variances + SHRINKAGE * variances.mean())
    discriminants = np.linalg.svd(means @ whitening, full_matrices=False)[2][: min(len(means) - 1, count // 2)].T
    whitened = centred @ whitening
    _, filling = _principal(whitened - whitened @ discriminants @ discriminants.T)
    return np.asarray(whitening @ np.hstack([discriminants, filling])[:, :count])


def _principal(centred: Floats) -> tuple[Floats, Floats]:
    """Variances and their directions (columns), the largest first."""
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    return variances[::-1], np.ascontiguousarray(directions[:, ::-1])

"""Dempster-Shafer belief over "genuine or impostor".

A mass is an array whose last axis is (genuine, impostor, either). The rules combine along the first axis, in one step
for any number of sources, so their order cannot matter.
"""

from collections.abc import Callable
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats

GENUINE, IMPOSTOR, EITHER = range(3)


class Probability(StrEnum):
    """How a mass becomes a probability: "either" is split between the two sides, or granted to both."""

    PIGNISTIC = "pignistic"
    RELATIVE = "relative"

    def sides(self, mass: ArrayLike) -> tuple[Floats, Floats]:
        """The probability of genuine and of impostor, each exact where the other rounds to 1."""
        genuine, impostor, either = np.moveaxis(np.asarray(mass, dtype=np.float64), -1, 0)
        share = either / 2 if self is Probability.PIGNISTIC else either
        total = genuine + impostor + 2 * share
        return (genuine + share) / total, (impostor + share) / total


def mass_from(log_odds: ArrayLike, quality: ArrayLike = 1.0) -> Floats:
    """The mass whose pignistic probability has these log odds, moved toward "either" as quality falls."""
    lean = np.tanh(np.asarray(log_odds, dtype=np.float64) / 2) * np.asarray(quality)
    return np.stack([np.maximum(lean, 0), np.maximum(-lean, 0), 1 - np.abs(lean)], axis=-1)


def conflict(masses: ArrayLike) -> Floats:
    """K: the share of belief on which the sources contradict each other."""
    disagreement: Floats = np.maximum(1 - _conjunction(masses).sum(axis=-1), 0)
    return disagreement


def dempster(masses: ArrayLike) -> Floats:
    """NaN where the sources are in total conflict."""
    return _normalised(_conjunction(masses))


def modified_dempster(masses: ArrayLike) -> Floats:
    """Fixsen and Mahler's rule with a uniform prior: two sources that name the same side count double."""
    doubled = np.array([2.0, 2.0, 1.0])
    return _normalised(_conjunction(np.asarray(masses) * doubled) / doubled)


def yager(masses: ArrayLike) -> Floats:
    """The conflict goes to "either"."""
    fused = _conjunction(masses)
    fused[..., EITHER] += conflict(masses)
    return fused


BELIEF_RULES: dict[str, Callable[[ArrayLike], Floats]] = {
    "dempster": dempster,
    "modified-dempster": modified_dempster,
    "yager": yager,
}


def _conjunction(masses: ArrayLike) -> Floats:
    genuine, impostor, either = np.moveaxis(np.asarray(masses, dtype=np.float64), -1, 0)
    undecided = either.prod(axis=0)
    sides = [(side + either).prod(axis=0) - undecided for side in (genuine, impostor)]
    return np.stack([*sides, undecided], axis=-1)


def _normalised(mass: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        normalised: Floats = mass / mass.sum(axis=-1, keepdims=True)
    return normalised

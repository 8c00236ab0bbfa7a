"""Both error rates at every threshold, and the figures that are read from them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats


@dataclass(frozen=True, eq=False)
class Curve:
    """The thresholds rise, and the last refuses everyone. A score at the threshold is a match; NaN never is."""

    thresholds: Floats
    fmr: Floats
    fnmr: Floats

    @classmethod
    def of(cls, genuine: ArrayLike, impostor: ArrayLike, thresholds: ArrayLike | None = None) -> Self:
        """At every distinct score, unless rising `thresholds` are given."""
        genuine, impostor = (np.sort(np.where(np.isnan(side), -np.inf, side)) for side in (genuine, impostor))
        at = np.unique(np.concatenate([genuine, impostor])) if thresholds is None else np.asarray(thresholds)
        at = np.append(at[np.isfinite(at)], np.inf)
        false_matches = impostor.size - np.searchsorted(impostor, at)
        return cls(at, false_matches / impostor.size, np.searchsorted(genuine, at) / genuine.size)

    def place_at(self, fmr: float) -> int:
        """Of the lowest threshold that holds this false match rate."""
        return int(np.argmax(self.fmr <= fmr))

    def fnmr_at(self, fmr: float) -> float:
        return float(self.fnmr[self.place_at(fmr)])

    def fnmr_nearest(self, fmr: float) -> float:
        """PyEER's operating point, whose false match rate may lie above the one asked for."""
        return float(self.fnmr[np.argmin(np.abs(self.fmr - fmr))])

    @property
    def equal_error_place(self) -> int:
        return int(np.argmin(np.abs(self.fmr - self.fnmr)))

    @property
    def least_total_error_place(self) -> int:
        return int(np.argmin(self.fmr + self.fnmr))

    def midway_threshold(self, place: int) -> float:
        """Bob's way to state a threshold: halfway down to the next score, which leaves the rates as they are."""
        return float(self.thresholds[max(place - 1, 0) : place + 1].mean())

    @property
    def equal_error_bounds(self) -> tuple[float, float]:
        """The low and high EER of FVC2000 and PyEER: the two rates at the better of the points beside the crossing."""
        after = int(np.argmax(self.fmr <= self.fnmr))
        before = after if self.fmr[after] == self.fnmr[after] else max(after - 1, 0)
        low, high = sorted(min(((self.fmr[place], self.fnmr[place]) for place in (before, after)), key=sum))
        return float(low), float(high)

    @property
    def area(self) -> float:
        """Under the ROC curve (AUC)."""
        return float(-np.trapezoid(np.append(1, 1 - self.fnmr), np.append(1, self.fmr)))

    @property
    def convex_hull(self) -> tuple[Floats, Floats]:
        """The shares of the impostors and of the genuine trials on each side of the ROC's convex hull, in order."""
        from scipy.optimize import isotonic_regression

        impostor, genuine = -np.diff(self.fmr, prepend=1), np.diff(self.fnmr, prepend=0)
        used = impostor + genuine > 0
        impostor, genuine = impostor[used], genuine[used]
        starts = isotonic_regression(genuine / (genuine + impostor), weights=genuine + impostor).blocks[:-1]
        return np.add.reduceat(impostor, starts), np.add.reduceat(genuine, starts)

    @property
    def convex_hull_equal_error(self) -> float:
        accepted, refused = (np.append(0, shares.cumsum()) for shares in self.convex_hull)
        return float(np.interp(1, accepted + refused, refused))

    @property
    def least_cllr(self) -> float:
        """The Cllr that the best rising map of these scores would reach."""
        shares = np.array(self.convex_hull)
        posterior = np.where(shares > 0, shares / shares.sum(axis=0), 1)
        return float((shares * np.log2(1 / posterior)).sum() / 2)


def cllr(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The cost, in bits, of taking scores as natural log-likelihood ratios: 0 is perfect, and silence costs 1."""
    losses = np.logaddexp(0, -np.nan_to_num(genuine)).mean() + np.logaddexp(0, np.nan_to_num(impostor)).mean()
    return float(losses / (2 * math.log(2)))


def decidability(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """d': how many standard deviations lie between the classes' means."""
    genuine, impostor = np.asarray(genuine), np.asarray(impostor)
    spread = math.sqrt((np.nanvar(genuine) + np.nanvar(impostor)) / 2)
    return float(abs(np.nanmean(genuine) - np.nanmean(impostor)) / spread) if spread else math.inf

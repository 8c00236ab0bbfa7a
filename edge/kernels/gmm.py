"""Likelihoods under a diagonal Gaussian mixture, and under models that differ from it only in their means."""

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats, Integers
from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.products import COLUMNS, ROWS, product
from biostation.edge.kernels.tiles import converted, filled, load, rows_of, store, store_rows

SHORTLIST = 4  # components that count for a frame; the others hold next to none of its likelihood
MOST_COMPONENTS = 1024
_KEY_STEPS_A_NAT = 32
_KEY_LIMIT = 2**20  # times MOST_COMPONENTS, it fits 32 bits
_EXPONENT_LIMIT = 80  # exp() stays a normal float32


class Mixture:
    """A background model. An adapted model is its `offsets`: how far each mean moved, in standard deviations."""

    def __init__(self, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> None:
        self.means = checked(means, None, None)
        self.weights = checked(weights, len(self.means))
        variances = checked(variances, *self.means.shape)
        if (
            len(self.means) not in range(SHORTLIST, MOST_COMPONENTS + 1)
            or min(self.weights.min(), variances.min()) <= 0
        ):
            raise ValueError(f"expected {SHORTLIST} to {MOST_COMPONENTS} components of positive weight and variance")
        self.scales = 1 / np.sqrt(variances)
        constants = np.log(self.weights) - (self.means**2 / variances + np.log(variances)).sum(axis=1) / 2
        # A log density is quadratic in the frame, so one matrix product gives them all, up to a constant.
        self._polynomials = np.column_stack([self.means / variances, -0.5 / variances, constants])
        self._whole_tiles = np.pad(self._polynomials, ((0, -len(self.means) % ROWS), (0, 0)))

    def statistics(self, frames: ArrayLike, temperature: float = 1) -> tuple[Floats, Floats]:
        """Each component's share of the frames, and the sum of their deviations from it in standard deviations.

        A temperature above 1 spreads each frame over more components.
        """
        frames = checked(frames, None, self.means.shape[1])
        powers = np.hstack([frames, frames * frames, np.ones_like(frames[:, :1])])
        shares = _softmax(self._polynomials @ powers.T / temperature)
        counts = shares.sum(axis=1)
        return counts, (shares @ frames - counts[:, None] * self.means) * self.scales

    def log_likelihood_ratios(self, frames: ArrayLike, offsets: ArrayLike) -> Floats:
        """(models, frames): each adapted model against the background, over each frame's likeliest components."""
        frames = checked(frames, None, self.means.shape[1])
        offsets = checked(offsets, None, *self.means.shape)
        shortlist, densities = (
            np.empty((SHORTLIST, len(frames)), np.int32),
            np.empty((SHORTLIST, len(frames)), np.float32),
        )
        _choose(frames, self._whole_tiles, len(self.means), shortlist, densities)
        gains = np.empty((len(offsets), *shortlist.shape), np.float32)
        _gains(frames, shortlist, self.means, self.scales, offsets, np.empty_like(frames[0]), gains)
        np.exp(np.clip(gains, -_EXPONENT_LIMIT, _EXPONENT_LIMIT, out=gains), out=gains)
        return np.asarray(np.log(np.einsum("mcf,cf->mf", gains, _softmax(densities))))


def _softmax(log_densities: Floats) -> Floats:
    # Without the floor, shares would sink into subnormal numbers, which are slow to multiply.
    shares = np.exp(np.maximum(log_densities - log_densities.max(axis=0), -_EXPONENT_LIMIT / 2))
    return np.asarray(shares / shares.sum(axis=0))


@kernel
def _choose(frames: Floats, polynomials: Floats, components: int, shortlist: Integers, densities: Floats) -> None:
    """Leaves each frame's likeliest components in its column of `shortlist`, and their log densities beside them."""
    axes = frames.shape[1]
    powers, block = np.ones((1, 2 * axes + 1, COLUMNS), np.float32), np.empty((len(polynomials), COLUMNS), np.float32)
    keys = np.empty((SHORTLIST, COLUMNS), np.int32)
    for first in range(0, len(frames), COLUMNS):
        lanes = min(COLUMNS, len(frames) - first)
        for lane in range(lanes):
            for axis in range(axes):
                store(powers, axis * COLUMNS + lane, load(frames, (first + lane) * axes + axis, 1))
        for axis in range(axes):
            values = load(powers, axis * COLUMNS, COLUMNS)
            store(powers, (axes + axis) * COLUMNS, values * values)
        for row in range(0, len(polynomials), ROWS):
            store_rows(block, row * COLUMNS, COLUMNS, product(polynomials, row, powers, 0))
        _rank(block, components, keys)
        for rank in range(SHORTLIST):
            for lane in range(lanes):
                component = keys[rank, lane] & (MOST_COMPONENTS - 1)
                shortlist[rank, first + lane], densities[rank, first + lane] = component, block[component, lane]


@kernel
def _rank(densities: Floats, components: int, keys: Integers) -> None:
    """A key is the rounded density with the component in its low bits, so insertion is a maximum and a minimum."""
    best, second, third, fourth = rows_of(filled(np.int32(-_KEY_LIMIT * MOST_COMPONENTS - 1), SHORTLIST, COLUMNS))
    for component in range(components):
        steps = load(densities, component * COLUMNS, COLUMNS) * _KEY_STEPS_A_NAT
        key = converted(min(max(steps, -_KEY_LIMIT), _KEY_LIMIT), np.int32) * MOST_COMPONENTS + component
        best, key = max(best, key), min(best, key)
        second, key = max(second, key), min(second, key)
        third, key = max(third, key), min(third, key)
        fourth = max(fourth, key)
    for rank, key in enumerate((best, second, third, fourth)):
        store(keys, rank * COLUMNS, key)


@kernel
def _gains(
    frames: Floats,
    shortlist: Integers,
    means: Floats,
    scales: Floats,
    offsets: Floats,
    deviation: Floats,
    gains: Floats,
) -> None:
    """How much each model's shifted component raises a frame's log density."""
    for rank in range(len(shortlist)):
        for frame in range(len(frames)):
            component = shortlist[rank, frame]
            for axis in range(len(deviation)):
                deviation[axis] = (frames[frame, axis] - means[component, axis]) * scales[component, axis]
            for model in range(len(offsets)):
                gain = np.float32(0)
                for axis in range(len(deviation)):
                    offset = offsets[model, component, axis]
                    gain += offset * (deviation[axis] - np.float32(0.5) * offset)
                gains[model, rank, frame] = gain

"""Likelihoods under a diagonal Gaussian mixture, and under models that differ from it only in their means."""

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats, Integers
from biostation.edge.kernels.compiler import checked, kernel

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
        self._polynomials = np.column_stack([self.means / variances, -0.5 / variances, constants])

    def statistics(self, frames: ArrayLike, temperature: float = 1) -> tuple[Floats, Floats]:
        """Each component's share of the frames, and the sum of their deviations from it in standard deviations.

        A temperature above 1 spreads each frame over more components.
        """
        frames = checked(frames, None, self.means.shape[1])
        shares = _softmax(self._log_densities(frames) / temperature)
        counts = shares.sum(axis=1)
        return counts, (shares @ frames - counts[:, None] * self.means) * self.scales

    def log_likelihood_ratios(self, frames: ArrayLike, offsets: ArrayLike) -> Floats:
        """(models, frames): each adapted model against the background, over each frame's likeliest components."""
        frames = checked(frames, None, self.means.shape[1])
        offsets = checked(offsets, None, *self.means.shape)
        densities = self._log_densities(frames)
        keys = np.full((SHORTLIST, len(frames)), -_KEY_LIMIT * MOST_COMPONENTS - 1, np.int32)
        _rank(densities, keys)
        shortlist = keys & (MOST_COMPONENTS - 1)
        gains = np.empty((len(offsets), *shortlist.shape), np.float32)
        _gains(frames, shortlist, self.means, self.scales, offsets, np.empty_like(frames[0]), gains)
        np.exp(np.clip(gains, -_EXPONENT_LIMIT, _EXPONENT_LIMIT, out=gains), out=gains)
        shares = _softmax(densities[shortlist, np.arange(len(frames))])
        return np.asarray(np.log(np.einsum("mcf,cf->mf", gains, shares)))

    def _log_densities(self, frames: Floats) -> Floats:
        """(components, frames), up to one constant. They are quadratic in the frame, so one matrix product does."""
        powers = np.empty((len(frames), self._polynomials.shape[1]), np.float32)
        _powers(frames, powers)
        return self._polynomials @ powers.T


def _softmax(log_densities: Floats) -> Floats:
    # Without the floor, shares would sink into subnormal numbers, which are slow to multiply.
    shares = np.exp(np.maximum(log_densities - log_densities.max(axis=0), -_EXPONENT_LIMIT / 2))
    return np.asarray(shares / shares.sum(axis=0))


@kernel
def _powers(frames: Floats, powers: Floats) -> None:
    axes = frames.shape[1]
    for frame in range(len(frames)):
        squares = powers[frame, axes:]
        for axis in range(axes):
            powers[frame, axis] = frames[frame, axis]
            squares[axis] = frames[frame, axis] * frames[frame, axis]
        squares[axes] = 1


@kernel
def _rank(densities: Floats, keys: Integers) -> None:
    """Leaves each frame's best components in its column of keys.

    A key is the rounded density with the component in its low bits, so insertion is a maximum and a minimum: no
    branches, and a vector of frames at a time.
    """
    limit = np.float32(_KEY_LIMIT)
    for component in range(len(densities)):
        for frame in range(densities.shape[1]):
            steps = densities[component, frame] * np.float32(_KEY_STEPS_A_NAT)
            steps = steps if steps > -limit else -limit
            steps = steps if steps < limit else limit
            key = np.int32(np.int32(steps) * MOST_COMPONENTS + component)
            for rank in range(SHORTLIST):
                held = keys[rank, frame]
                keys[rank, frame], key = max(held, key), min(held, key)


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

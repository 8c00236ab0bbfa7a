"""The default matcher: the harmonics of every cycle, along gravity and across it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Arrays, Floats, Motion
from biostation.edge.modalities.gait.cycles import CYCLE_POINTS
from biostation.edge.modalities.gait.quality import Walk, find_walk
from biostation.edge.modalities.matcher import Features, Matcher

Complexes = NDArray[np.complexfloating[Any, Any]]

HARMONICS = 16  # of the stride, so up to about 15 Hz
BODY_HARMONICS = 4  # these come from the body's mass; higher ones also depend on shoes, floor and belt
NEAREST_SHARE = 0.2  # of an enrolled walk's cycles; a share, so that a longer walk gives an impostor no more chances
NOISE_FLOOR = 0.0125  # of the whole spectrum's amplitude
LEAST_DISTANCE = 0.05  # keeps the logarithm finite

# What a squared difference of logarithms weighs beside the shapes' distance, which runs from 0 to 1.
SPECTRUM_WEIGHT, VIGOUR_WEIGHT, PACE_WEIGHT = 2.0, 0.5, 5.0


class HarmonicsMatcher(Matcher[Motion]):
    name = "gait-harmonics"
    stranger_score = 0.27
    sample_types = (Motion,)
    fewest_samples = 1

    def extract(self, sample: Motion) -> Features:
        walk = find_walk(sample)
        vertical, horizontal = _harmonics(walk)
        amplitude_g = np.stack([np.abs(vertical), np.linalg.norm(horizontal, axis=2)], axis=2)
        return walk.features(
            {
                "shapes": _shapes(vertical, horizontal, amplitude_g),
                "profile": _profile(amplitude_g, float(np.median(walk.cycles.duration_s))),
            }
        )

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        return {
            "shapes": np.concatenate([sample.arrays["shapes"] for sample in samples]),
            "cycles": np.array([len(sample.arrays["shapes"]) for sample in samples]),
            "profiles": np.stack([sample.arrays["profile"] for sample in samples]),
        }

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        return np.array([_score(template, probe.arrays) for template in templates])


def _harmonics(walk: Walk) -> tuple[Complexes, Complexes]:
    """Each cycle's harmonics along gravity, and along two horizontal axes of arbitrary heading."""
    harmonics = np.fft.rfft(walk.cycles.movement_g, axis=1)[:, 1 : HARMONICS + 1] * (2 / CYCLE_POINTS)
    horizontal_axes = np.linalg.svd(walk.up[None])[2][1:]
    return harmonics @ walk.up, harmonics @ horizontal_axes.T


def _shapes(vertical: Complexes, horizontal: Complexes, amplitude_g: Floats) -> NDArray[np.complex64]:
    """Unit vectors (cycles, 2, 2 * HARMONICS): the vertical movement, and the horizontal as x + iy.

    Amplitudes are cut to their square roots, or the bounce, which everyone has, would drown the rest.
    """
    damping = np.sqrt(np.maximum(amplitude_g, np.finfo(np.float32).tiny))
    up, across = (
        np.concatenate([part.real, part.imag], axis=1)
        for part in (vertical / damping[..., 0], horizontal / damping[..., 1:])
    )
    shapes = np.stack([up, across[..., 0] + 1j * across[..., 1]], axis=1)
    return np.asarray(shapes / np.linalg.norm(shapes, axis=(1, 2), keepdims=True), dtype=np.complex64)


def _profile(amplitude_g: Floats, stride_s: float) -> NDArray[np.float32]:
    """The walk's spectrum, vigour and pace, scaled so that the squared distance between two profiles weighs them."""
    spectrum_g = np.sqrt((amplitude_g**2).mean(axis=0))
    trust = np.arange(1, HARMONICS + 1)[:, None] ** -0.5 * np.ones(2)
    spectrum = np.sqrt(SPECTRUM_WEIGHT * trust / trust.sum()) * np.log(
        spectrum_g / np.linalg.norm(spectrum_g) + NOISE_FLOOR
    )
    vigour = np.sqrt(VIGOUR_WEIGHT) * np.log(np.linalg.norm(spectrum_g[:BODY_HARMONICS]))
    pace = np.sqrt(PACE_WEIGHT) * np.log(stride_s)
    return np.append(spectrum, [vigour, pace]).astype(np.float32)


def _score(template: Arrays, probe: Arrays) -> float:
    """The mean over the enrolled walks: the best of them would rise with their number, for impostors too."""
    walks = np.split(template["shapes"], np.cumsum(template["cycles"])[:-1])
    shape_distances = np.array([1 - _likeness(walk, probe["shapes"]) for walk in walks])
    profile_distances = ((template["profiles"] - probe["profile"]) ** 2).sum(axis=1)
    return float(-np.log(np.maximum(shape_distances + profile_distances, LEAST_DISTANCE)).mean())


def _likeness(enrolled: Complexes, probe: Complexes) -> float:
    """The mean correlation of the probe's cycles with their nearest enrolled ones.

    A turn about the vertical multiplies x + iy by a unit number, so a product's modulus is the correlation at the best
    heading. Wearing the unit on the other hip mirrors the movement, which conjugates x + iy.
    """
    vertical = probe[:, 0].real @ enrolled[:, 0].real.T
    either_hip = np.stack([enrolled[:, 1].conj().T, enrolled[:, 1].T])
    correlations = np.sort(vertical + np.abs(probe[:, 1] @ either_hip), axis=2)
    nearest = max(1, round(NEAREST_SHARE * len(enrolled)))
    return float(correlations[..., -nearest:].mean(axis=(1, 2)).max())

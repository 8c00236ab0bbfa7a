"""Compares a signature with a writer's references by DTW, and judges the distance by how much those references vary."""

from collections.abc import Sequence
from itertools import permutations
from typing import ClassVar

import numpy as np

from biostation.core.samples import Arrays, Floats, Motion, PenTrace
from biostation.edge.kernels.dtw import warping_path
from biostation.edge.modalities.matcher import Features, Matcher, SampleT
from biostation.edge.modalities.signature.features import motion_features, trace_features

MOST_REFERENCES = 10  # the latest are kept, as enrolment compares every pair
FIRST_WARP_PENALTY, WARP_PENALTY = 0.25, 1.0  # the first alignment has fewer functions, and so smaller costs
# First column and share of pressure's level, its changes, and movement. Each group's gap is judged in proportion, so
# that a writer who is unsteady in one of them is still held to the others.
GROUPS = ((0, 0.15), (1, 0.25), (3, 0.6))
MOVEMENT_ALONE = ((0, 1.4),)  # with this share, writers and forgers score as they do with pressure
LEAST_GAP = 0.05  # no hand repeats itself this closely, so agreeing better in one group earns little more
PRIOR_SAMPLES = 1.3  # the typical writer's spread counts as much as this many further samples of the writer's own
# Copies of one sample must not make a template that refuses its owner, nor scribbles one that accepts anybody.
SPREAD_LIMITS = (-0.35, 0.4)


class _WarpingMatcher(Matcher[SampleT]):
    """Distances are logarithms. A spread is the mean distance between one writer's references."""

    fewest_samples = 3
    typical_spreads: ClassVar[tuple[float, ...]]  # without pressure, then with it

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        references = [sample.arrays for sample in samples[-MOST_REFERENCES:]]
        shared = [name for name in references[0] if all(name in reference for reference in references)]
        template = {name: np.concatenate([r[name] for r in references]).astype(np.float16) for name in shared}
        spreads = [self._spread(references, with_pressure) for with_pressure in sorted({False, "pressure" in shared})]
        return template | {"steps": np.array([len(r["scalars"]) for r in references]), "spreads": np.array(spreads)}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        return np.array([self._score(template, probe.arrays) for template in templates])

    def _spread(self, references: Sequence[Arrays], with_pressure: bool) -> float:
        typical = self.typical_spreads[with_pressure]
        distances = [_distance(*pair, with_pressure) for pair in permutations(references, 2)]
        excess = np.clip(np.mean(distances) - typical, *SPREAD_LIMITS) if distances else 0.0
        trust = (len(references) - 1) / (len(references) - 1 + PRIOR_SAMPLES)
        return typical + trust * float(excess)

    def _score(self, template: Arrays, probe: Arrays) -> float:
        with_pressure = "pressure" in template and "pressure" in probe
        ends = np.cumsum(template["steps"])
        references = [
            {name: template[name][start:end].astype(np.float32) for name in probe if name in template}
            for start, end in zip(ends - template["steps"], ends, strict=True)
        ]
        # The mean, unlike the least, does not flatter an impostor when there are more references.
        distance = np.mean([_distance(probe, reference, with_pressure) for reference in references])
        return float(template["spreads"][int(with_pressure)] - distance)


class TraceMatcher(_WarpingMatcher[PenTrace]):
    name = "signature-dtw"
    stranger_score = -0.67
    sample_types = (PenTrace,)
    typical_spreads = (-1.12, -0.95)

    def extract(self, sample: PenTrace) -> Features:
        return trace_features(sample)


class MotionMatcher(_WarpingMatcher[Motion]):
    name = "signature-motion"
    stranger_score = -1.03
    sample_types = (Motion,)
    typical_spreads = (-1.02,)

    def extract(self, sample: Motion) -> Features:
        return motion_features(sample)


def _distance(probe: Arrays, reference: Arrays, with_pressure: bool) -> float:
    """Align by what does not turn, undo the turn between the two, then align by everything."""
    names = ("pressure", "scalars") if with_pressure else ("scalars",)
    ours, theirs = (np.hstack([side[name] for name in names]) for side in (probe, reference))
    i, j = warping_path(ours, theirs, FIRST_WARP_PENALTY)
    turned = probe["vectors"] @ _best_rotation(probe["vectors"][i], reference["vectors"][j])
    ours = np.hstack([ours, turned.reshape(len(ours), -1)])
    theirs = np.hstack([theirs, reference["vectors"].reshape(len(theirs), -1)])
    i, j = warping_path(ours, theirs, WARP_PENALTY)

    first_columns, shares = zip(*(GROUPS if with_pressure else MOVEMENT_ALONE), strict=True)
    gaps = np.sqrt(np.add.reduceat((ours[i] - theirs[j]) ** 2, first_columns, axis=1))
    # Dividing by the reference's length, not the path's, charges a forger for every moment of hesitation.
    return float(np.log(gaps.sum(axis=0) / len(theirs) + LEAST_GAP) @ shares)


def _best_rotation(vectors: Floats, targets: Floats) -> Floats:
    """Kabsch's solution, which never mirrors."""
    axes = vectors.shape[-1]
    left, _, right = np.linalg.svd(vectors.reshape(-1, axes).T @ targets.reshape(-1, axes))
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    return np.asarray(left @ right)

"""The textbook matcher: the median cycle of the acceleration's magnitude, compared by dynamic time warping."""

from collections.abc import Sequence

import numpy as np

from biostation.core.samples import Arrays, Floats, Motion
from biostation.edge.kernels.dtw import dtw_distances
from biostation.edge.modalities.gait.cycles import CYCLE_POINTS
from biostation.edge.modalities.gait.quality import find_walk
from biostation.edge.modalities.matcher import Features, Matcher

STEP_POINTS = CYCLE_POINTS // 2
BAND_POINTS = 3
LEAST_DISTANCE_G = 0.05  # keeps the logarithm finite


class MedianCycleMatcher(Matcher[Motion]):
    name = "gait-median-cycle"
    sample_types = (Motion,)
    fewest_samples = 1

    def extract(self, sample: Motion) -> Features:
        walk = find_walk(sample)
        magnitude_g = np.linalg.norm(walk.cycles.acceleration_g, axis=2)
        other_foot = walk.cycles.step % 2 == 1
        magnitude_g[other_foot] = np.roll(magnitude_g[other_foot], STEP_POINTS, axis=1)
        return walk.features({"cycle": np.median(magnitude_g, axis=0).astype(np.float32)[:, None]})

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        return {"cycles": np.stack([sample.arrays["cycle"] for sample in samples])}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        either_foot = [np.roll(probe.arrays["cycle"], shift, axis=0) for shift in (0, STEP_POINTS)]
        enrolled = [template["cycles"] for template in templates]
        if not enrolled:
            return np.empty(0)
        distances = np.minimum(*(dtw_distances(cycle, np.concatenate(enrolled), BAND_POINTS) for cycle in either_foot))
        scores = -np.log(np.maximum(distances, LEAST_DISTANCE_G), dtype=float)
        return np.array(
            [own.mean() for own in np.split(scores, np.cumsum([len(each) for each in enrolled[:-1]], dtype=int))]
        )

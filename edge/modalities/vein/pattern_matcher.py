"""The matcher for infrared pictures of a hand."""

from collections.abc import Sequence

import numpy as np

from biostation.core.samples import Arrays, Floats, Image
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.modalities.vein.alignment import Aligner
from biostation.edge.modalities.vein.pattern import find_valleys, likeness, vein_pattern
from biostation.edge.modalities.vein.quality import assess
from biostation.edge.modalities.vein.region import find_hand


class PatternMatcher(Matcher[Image]):
    name = "vein-pattern"
    stranger_score = 0.4
    sample_types = (Image,)
    fewest_samples = 2

    def extract(self, sample: Image) -> Features:
        hand = find_hand(sample)
        valleys = find_valleys(hand)
        quality, hint = assess(hand, valleys)
        return Features({"pattern": vein_pattern(hand, valleys)}, quality, hint)

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        """The mean of the patterns, laid over the best one: veins stay, and hair and noise fade."""
        best, *others = (sample.arrays["pattern"] for sample in sorted(samples, key=lambda sample: -sample.quality))
        aligner = Aligner(best)
        return {"pattern": np.mean([best, *map(aligner.align, others)], axis=0).astype(np.float16)}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        pattern = probe.arrays["pattern"]
        aligner = Aligner(pattern)
        aligned = (aligner.align(template["pattern"].astype(np.float32)) for template in templates)
        return np.array([likeness(pattern, other) for other in aligned])

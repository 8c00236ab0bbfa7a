"""The matcher "fingerprint-minutiae"."""

import math
from collections.abc import Sequence

import numpy as np

from biostation.core.samples import Arrays, Floats, Image, Minutiae
from biostation.edge.kernels.minutia_descriptors import Print, Queries, checked_print, describe, packed
from biostation.edge.kernels.minutia_pairing import pairing_evidence
from biostation.edge.modalities.fingerprint.exchange import impression_of_minutiae
from biostation.edge.modalities.fingerprint.features import impression_of_image
from biostation.edge.modalities.fingerprint.impression import Impression, impressions_in, template_of
from biostation.edge.modalities.fingerprint.quality import assess
from biostation.edge.modalities.matcher import Features, Matcher

SAME_PERIOD, OTHER_RESOLUTION = 1.06, 1.5  # ratios of two impressions' ridge periods
BEST_OF_MANY_COST = 2.5  # evidence for each e-fold of tries, since the best of several impostor scores is higher
EVIDENCE_SCALE = 10.0  # beyond it, scores grow with the log of the evidence, which keeps the genuine ones bell-shaped


class MinutiaeMatcher(Matcher[Image | Minutiae]):
    name = "fingerprint-minutiae"
    stranger_score = 0.13
    sample_types = (Image, Minutiae)
    fewest_samples = 1

    def extract(self, sample: Image | Minutiae) -> Features:
        return assess(impression_of_image(sample) if isinstance(sample, Image) else impression_of_minutiae(sample))

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        touches = [sample.arrays for sample in samples]
        # Describing a print takes about as long as the rest of a comparison, so it is done once.
        descriptors = np.vstack([_descriptors(Impression.from_arrays(touch)) for touch in touches])
        return {**template_of(touches), "descriptors": packed(descriptors)}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        touch = Impression.from_arrays(probe.arrays)
        finger, queries = checked_print(touch.points, touch.field, 1), Queries(_descriptors(touch))
        evidence = np.array([_evidence(template, touch, finger, queries) for template in templates])
        return np.asarray(np.arcsinh(evidence / EVIDENCE_SCALE))


def _descriptors(touch: Impression) -> Floats:
    """Scaled by the print's own ridge period, which is near enough to choose seeds by, whatever the other print."""
    return describe(checked_print(touch.points, touch.field, 1 / touch.period))


def _evidence(template: Arrays, touch: Impression, finger: Print, queries: Queries) -> float:
    likeness = queries.likeness(template["descriptors"])  # a row for each minutia of each enrolled touch
    tries, end = [], 0
    for enrolled in impressions_in(template):
        start, end = end, end + enrolled.points.shape[1]
        measured = enrolled.field_measured and touch.field_measured
        for cell in _likely_cells(enrolled, touch):
            known = checked_print(enrolled.points, enrolled.field, cell)
            tries.append(pairing_evidence(known, finger, likeness[start:end], fields_measured=measured))
    return max(tries) - BEST_OF_MANY_COST * math.log(len(tries))


def _likely_cells(enrolled: Impression, probe: Impression) -> tuple[float, ...]:
    """How many of the probe's cells one enrolled cell may span on the skin.

    The ridge period tells the scale only roughly, as it varies over a finger, so a known resolution comes first.
    """
    stated = bool(enrolled.dpi and probe.dpi)
    by_resolution = enrolled.cell_px / probe.cell_px * (probe.dpi / enrolled.dpi if stated else 1)
    by_period = probe.period / enrolled.period
    disagreement = max(by_resolution / by_period, by_period / by_resolution)
    if disagreement > OTHER_RESOLUTION:
        return (by_period,)
    same_reader = (enrolled.width_px, enrolled.height_px) == (probe.width_px, probe.height_px)
    return (by_resolution,) if stated or same_reader or disagreement < SAME_PERIOD else (by_resolution, by_period)

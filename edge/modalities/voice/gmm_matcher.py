"""Voice by a Gaussian mixture adapted from a universal background model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from biostation.core.progress import Progress, no_progress
from biostation.core.samples import Arrays, Audio, Floats
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.modalities.voice.analysis import Analysis
from biostation.edge.modalities.voice.features import BANDWIDTHS, bandwidths_of, rehearsals, speech_vectors
from biostation.edge.modalities.voice.quality import GOOD_SNR_DB, quality_of, snr_db, usable_speech
from biostation.edge.modalities.voice.scoring import Scorer

BACKGROUND = Path(__file__).with_name("background.npz")
SHARED_NOISE_COST = 0.35  # a decibel: by so much does a noisy room heard on both sides raise a stranger's score
TEMPLATES_AT_ONCE = 256  # bounds the memory of a search through all clients


class GmmMatcher(Matcher[Audio]):
    """A template has a model for each bandwidth that its recordings fill. A trial uses the widest on both sides."""

    name = "voice-gmm"
    sample_types = (Audio,)
    fewest_samples = 2
    shipped_background = BACKGROUND
    trainable = True

    def __init__(self, background: Arrays) -> None:
        super().__init__(background)
        self._scorers = {bandwidth.name: Scorer(bandwidth.part_of(background)) for bandwidth in BANDWIDTHS}

    @classmethod
    def train(cls, people: Mapping[str, Sequence[Audio]], progress: Progress = no_progress) -> Self:
        from biostation.edge.modalities.voice.training import fit_background  # scikit-learn is slow to import

        return cls(fit_background(people, cls.shipped().background["noises"], progress))

    def extract(self, sample: Audio) -> Features:
        analysis = usable_speech(sample)
        arrays = {"energies": analysis.energies, "pitch_hz": analysis.pitch_hz, "periodicity": analysis.periodicity}
        return Features(arrays, *quality_of(analysis))

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        random = np.random.default_rng(0)
        analyses = [Analysis(**sample.arrays) for sample in samples]
        rehearsed = [rehearsals(analysis, self.background["noises"], random) for analysis in analyses]
        template = {"excess_noise_db": np.array(np.mean([_excess_noise_db(one) for one in analyses]), np.float32)}
        for bandwidth in min(map(bandwidths_of, analyses), key=len):
            recordings = [[speech_vectors(version, bandwidth) for version in versions] for versions in rehearsed]
            template |= bandwidth.labelled(self._scorers[bandwidth.name].model(recordings))
        return template

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        analysis = Analysis(**probe.arrays)
        scores = np.full(len(templates), np.nan)
        waiting = set(range(len(templates)))
        for bandwidth in bandwidths_of(analysis):
            models = {index: model for index in sorted(waiting) if (model := bandwidth.part_of(templates[index]))}
            waiting -= models.keys()
            indices, scorer = list(models), self._scorers[bandwidth.name]
            for start in range(0, len(indices), TEMPLATES_AT_ONCE):
                batch = indices[start : start + TEMPLATES_AT_ONCE]
                vectors = speech_vectors(analysis, bandwidth)
                scores[batch] = scorer.scores([models[index] for index in batch], vectors) - bandwidth.handicap
        enrolled_noise_db = np.array([template["excess_noise_db"] for template in templates])
        return np.asarray(scores - SHARED_NOISE_COST * np.minimum(enrolled_noise_db, _excess_noise_db(analysis)))


def _excess_noise_db(analysis: Analysis) -> float:
    return max(GOOD_SNR_DB - snr_db(analysis), 0.0)

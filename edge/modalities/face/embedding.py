"""What the face matchers share: a face becomes a unit vector, and a score is a cosine."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from biostation.core.samples import Arrays, Floats, Image
from biostation.edge.modalities.face.alignment import AlignedFace, Pixels, align
from biostation.edge.modalities.face.quality import assess
from biostation.edge.modalities.matcher import Features, Matcher

ENROLMENT_SAMPLES = 3


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


class EmbeddingMatcher(Matcher[Image]):
    sample_types = (Image,)
    fewest_samples = 1

    @abstractmethod
    def locate(self, pixels: Pixels) -> Floats:
        """The client's five landmarks. Raises TryAgain if there is no client."""

    @abstractmethod
    def embed(self, face: AlignedFace) -> Floats:
        """A vector of any length."""

    def extract(self, sample: Image) -> Features:
        face = align(sample.pixels, self.locate(sample.pixels))
        quality, hint = assess(face)
        return Features({"embedding": unit(self.embed(face)).astype(np.float32)}, quality, hint)

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        """The mean direction.

        The more samples, the shorter their mean. Stretching it back to unit length would also stretch what all faces
        share, and so raise impostors' scores: it is stretched no more than the mean of the usual number would be.
        """
        count = len(samples)
        mean = np.mean([sample.arrays["embedding"] for sample in samples], axis=0)
        squared_length = float(mean @ mean)
        if count > ENROLMENT_SAMPLES:
            pair_cosine = (count * squared_length - 1) / (count - 1)
            squared_length = (1 + (ENROLMENT_SAMPLES - 1) * pair_cosine) / ENROLMENT_SAMPLES
        return {"embedding": mean / np.float32(np.sqrt(max(squared_length, 1 / ENROLMENT_SAMPLES)))}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        return np.array([template["embedding"] @ probe.arrays["embedding"] for template in templates], dtype=float)

"""The two matchers that need no download. They differ only in how they describe a face."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from biostation.core.errors import InputError, TryAgain
from biostation.core.progress import Progress, no_progress
from biostation.core.samples import Floats, Image
from biostation.edge.modalities.face import descriptors, haar
from biostation.edge.modalities.face.alignment import AlignedFace, Pixels, align, to_grey
from biostation.edge.modalities.face.embedding import EmbeddingMatcher
from biostation.edge.modalities.face.landmarks import refine
from biostation.edge.modalities.face.quality import assess
from biostation.edge.modalities.face.search import NoFace
from biostation.edge.modalities.face.subspace import Subspace, fit_subspace
from biostation.edge.modalities.face.variation import relit

MODELS = Path(__file__).with_name("models")
FEWEST_PEOPLE = 10
LEAST_FACE_LIKENESS = 0.35  # the cascade sees faces in other things too, and those would match one another
VARIATIONS_A_PICTURE = 5
LANDMARK_ERROR = 0.01  # as a share of the aligned frame


class ClassicMatcher(EmbeddingMatcher):
    trainable = True

    @staticmethod
    @abstractmethod
    def describe(face: AlignedFace) -> Floats:
        """(parts, values)"""

    @cached_property
    def _subspace(self) -> Subspace:
        return Subspace(self.background)

    def locate(self, pixels: Pixels) -> Floats:
        return refine(pixels, haar.locate(pixels), self.background["landmark_stages"])

    def embed(self, face: AlignedFace) -> Floats:
        parts = self.describe(face)
        if self._subspace.face_likeness(parts) < LEAST_FACE_LIKENESS:
            raise NoFace
        return self._subspace.project(parts)

    @classmethod
    def train(cls, people: Mapping[str, Sequence[Image]], progress: Progress = no_progress) -> Self:
        """A cohort has no landmark labels, so the shipped landmark finder stays."""
        return cls.shipped().refitted(people, progress)

    def refitted(self, people: Mapping[str, Sequence[Image]], progress: Progress = no_progress) -> Self:
        """A matcher with this one's landmark finder, and a subspace fitted to `people`."""
        random = np.random.default_rng(0)
        described = []
        for done, name in enumerate(sorted(people), start=1):
            pictures = []
            for sample in people[name]:
                with suppress(TryAgain):
                    pictures.append(self._describe_variations(sample.pixels, random))
            if len(pictures) > 1:
                described.append(np.concatenate(pictures))
            progress("describing faces", done, len(people))
        if len(described) < FEWEST_PEOPLE:
            cause = f"only {len(described)} people have two or more usable pictures of their face"
            raise InputError(cause, f"Give pictures of at least {FEWEST_PEOPLE} people.")
        person = np.repeat(np.arange(len(described)), [len(rows) for rows in described])
        subspace = fit_subspace(np.concatenate(described), person)
        return type(self)({"landmark_stages": self.background["landmark_stages"], **subspace})

    def _describe_variations(self, pixels: Pixels, random: np.random.Generator) -> Floats:
        landmarks = self.locate(pixels)
        faces = [align(pixels, landmarks)]
        assess(faces[0])
        for _ in range(VARIATIONS_A_PICTURE):
            face = align(pixels, random.normal(landmarks, LANDMARK_ERROR * faces[0].size_px))
            faces.append(replace(face, pixels=relit(to_grey(face.pixels), random)))
        return np.array([self.describe(face) for face in faces])


class HogLbpMatcher(ClassicMatcher):
    name = "face-hog-lbp"
    shipped_background = MODELS / "hog_lbp.npz"
    describe = staticmethod(descriptors.hog_lbp)


class GaborMatcher(ClassicMatcher):
    name = "face-gabor"
    shipped_background = MODELS / "gabor.npz"
    describe = staticmethod(descriptors.gabor)

"""What every matcher does: sample to features, features to template, template and features to score."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np

from biostation.core.arrays import unpack_arrays
from biostation.core.errors import InputError
from biostation.core.progress import Progress, no_progress
from biostation.core.samples import Arrays, Floats, Sample

SampleT = TypeVar("SampleT", bound=Sample)


@dataclass(frozen=True, eq=False)
class Features:
    arrays: Arrays = field(repr=False)
    quality: float  # 1 for any ordinary good sample; toward 0, its evidence counts for less
    hint: str | None = None  # what the person could do better, when quality is under 1


class Matcher(ABC, Generic[SampleT]):
    """An algorithm together with its background model. It holds no client's data and is safe to share by threads."""

    name: ClassVar[str]  # "<trait>-<method>"
    version: ClassVar[int] = 1  # raised when stored templates would score differently
    sample_types: ClassVar[tuple[type, ...]]
    fewest_samples: ClassVar[int]  # that an enrolment in the vault needs; `enrol` itself works from one
    stranger_score: ClassVar[float | None] = None  # two samples of one person next to never score below it
    shipped_background: ClassVar[Path | None] = None  # an .npz in the package
    fetched: ClassVar[bool] = False  # the background comes from `biostation models fetch`
    trainable: ClassVar[bool] = False  # `train` fits a background
    starts_untrained: ClassVar[bool] = False  # no background ships, so a home has this matcher only after `train`

    def __init__(self, background: Arrays) -> None:
        self.background = background

    @classmethod
    def shipped(cls) -> Self:
        return cls(unpack_arrays(cls.shipped_background.read_bytes()) if cls.shipped_background else {})

    @classmethod
    def not_installed(cls) -> InputError:
        """The error for a home that has no model of this matcher."""
        if not cls.starts_untrained:
            return InputError(f"{cls.name} is not installed", "Run `biostation models fetch`.")
        command = f"biostation train {cls.name.partition('-')[0]} FOLDER --matcher {cls.name}"
        return InputError(f"{cls.name} has not been trained, and no weights ship with it", f"Run `{command}`.")

    @classmethod
    def train(cls, people: Mapping[str, Sequence[SampleT]], progress: Progress = no_progress) -> Self:
        """Fit a background model to a cohort, the same each time, passing over unusable samples."""
        return cls.shipped()

    @classmethod
    def train_against(
        cls,
        people: Mapping[str, Sequence[SampleT]],
        forgeries: Mapping[str, Sequence[SampleT]],
        progress: Progress = no_progress,
    ) -> Self:
        """As `train`, for a cohort that may hold forgeries of its people. Most matchers have no use for them."""
        return cls.train(people, progress)

    @cached_property
    def model_id(self) -> str:
        """Names the algorithm, its version and its background; a template is bound to it."""
        digest = hashlib.sha256()
        for name, array in sorted(self.background.items()):
            digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
        return f"{self.name}.{self.version}.{digest.hexdigest()[:12]}"

    @abstractmethod
    def extract(self, sample: SampleT) -> Features:
        """Raises TryAgain for a sample that is unusable, and SpoofSuspected for one that is not from a live person."""

    @abstractmethod
    def enrol(self, samples: Sequence[Features]) -> Arrays:
        """One person's template."""

    @abstractmethod
    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        """A score for each template: higher is more alike, on one scale for all, and none depends on the others."""

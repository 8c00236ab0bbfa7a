"""What all corrections share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

from biostation.core.samples import Sample
from biostation.core.validation import Strict
from biostation.drivers.chunk import Chunk

Vector: TypeAlias = tuple[float, float, float]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]
Corrector: TypeAlias = Callable[[Chunk], Chunk]


class Correction(Strict, ABC):
    """It keeps the sample's axes, size and units, so templates made before it, or on another unit, still match."""

    @abstractmethod
    def corrected(self, sample: Any) -> Sample:
        """A whole recording, or one frame."""

    def stream(self) -> Corrector:
        """For the chunks of one unbroken stream."""
        return lambda chunk: replace(chunk, sample=self.corrected(chunk.sample))

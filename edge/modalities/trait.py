"""What the station needs to know about a trait."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import ArrayLike

from biostation.core.samples import Floats, Sample
from biostation.edge.modalities.matcher import Matcher


class Endpointer(Protocol):
    """Finds one sample's start and end in a device's stream. It serves one capture, and its memory is bounded."""

    def feed(self, piece: Any) -> bool:
        """Take the next piece of the stream, of any length, or the next frame. True once the sample is complete."""

    def sample(self) -> Sample:
        """The best sample so far, also if the stream stopped early. Raises TryAgain if none began."""


class Challenge(Protocol):
    """A moving dot that only a live person can follow."""

    def position_at(self, time_s: ArrayLike) -> Floats:
        """(n, 2) fractions of the screen, from its top left."""

    def attach(self, sample: Sample) -> Sample:
        """The sample with what was shown, for the matcher to check."""


@dataclass(frozen=True)
class Trait:
    name: str
    source: str  # traits with one source (face and 3D face) are not independent evidence
    prompt: str  # what the person is asked to do
    read_file: Callable[[Path], Sample]
    file_suffixes: tuple[str, ...]  # in lower case, to find its files in a folder
    matchers: tuple[type[Matcher[Any]], ...]  # the first that is installed and takes the sample is the default
    endpointer: Callable[[], Endpointer]
    enrolment_samples: int  # asked for at the desk, and used when calibrating
    deadline_s: float  # for one capture
    challenge: Callable[[int | None], Challenge] | None = None  # a new one for each capture, from a seed or none

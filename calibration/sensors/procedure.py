"""What every kind of calibration shares: the engineer's steps, the files that can stand for them, and the result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.errors import InputError
from biostation.core.samples import Sample
from biostation.drivers.corrections import Check, Kind, Series
from biostation.drivers.corrections.record import AnyCorrection

MOST_FILES = 1000
MOST_PLOTTED = 800

Wanted = TypeVar("Wanted", bound=Sample)


@dataclass(frozen=True)
class Step:
    """One thing for the engineer to do. Subclasses say it in numbers too, for a simulated one."""

    prompt: str
    seconds: float  # the longest that the sensor is watched
    confirm: bool = field(default=True, kw_only=True)  # whether to wait until the engineer is ready


class Bench(Protocol):
    """An open sensor, and someone to handle it."""

    def watch(self, step: Step) -> Iterator[Any]:
        """Uncorrected pieces of the stream, or frames, from the step's start. The caller may stop early."""

    def tell(self, hint: str) -> None: ...


@dataclass(frozen=True)
class Source:
    """A file, or a folder of them, in place of a step."""

    label: str  # which step, for the kinds that have several
    path: Path
    recorded: Callable[[], Iterable[Sample]] | None = None  # the samples, if it is a station's recording

    def samples(self, kind: type[Wanted], read: Callable[[Path], Sample], suffixes: Sequence[str]) -> Iterator[Wanted]:
        for sample in self.recorded() if self.recorded else map(read, self._files(suffixes)):
            if not isinstance(sample, kind):
                raise InputError(f"{self.path}: it is from another kind of sensor", "Give a file of this sensor.")
            yield sample

    def _files(self, suffixes: Sequence[str]) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        files = sorted(each for each in self.path.glob("[!.]*") if each.suffix.lower() in suffixes)
        if not 0 < len(files) <= MOST_FILES:
            cause = f"{self.path}: it holds {len(files)} files that end in {', '.join(suffixes)}"
            raise InputError(cause, f"Give a folder with 1 to {MOST_FILES} of them.")
        return files


@dataclass(frozen=True)
class Fit:
    method: str
    checks: list[Check]
    correction: AnyCorrection | None = None  # None if there was too little to fit
    series: list[Series] = field(default_factory=list)


class Procedure(ABC):
    """One kind of calibration. Its fields are the command's options."""

    kind: ClassVar[Kind]

    @abstractmethod
    def live(self, bench: Bench) -> Fit: ...

    @abstractmethod
    def from_files(self, sources: Sequence[Source]) -> Fit: ...


def only(samples: Iterable[Wanted], what: str) -> Wanted:
    given = list(islice(samples, 2))
    if len(given) != 1:
        raise InputError(f"This calibration takes one {what}", "Give exactly one with --from.")
    return given[0]


def all_pass(checks: Iterable[Check]) -> bool:
    return all(check.passed for check in checks)


def points(x: ArrayLike, y: ArrayLike) -> list[tuple[float, float]]:
    """For a plot: thinned and rounded, so that a stored calibration stays small."""
    pairs = np.column_stack([np.ravel(x), np.ravel(y)]).astype(float).round(4)
    return [(x, y) for x, y in pairs[:: len(pairs) // MOST_PLOTTED + 1].tolist()]

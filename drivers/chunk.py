"""A piece of a device's stream, and the buffer in which pieces wait to be read."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Audio, Floats, GazeTrace, Motion, PenTrace, Sample

MOST_BUFFERED_BYTES = 128_000_000
MOST_BUFFERED_S = 30.0


@dataclass(frozen=True, eq=False)
class Chunk:
    """A run of readings, or one frame. The run is empty if there is only a loss or a sign of life to report."""

    sample: Sample  # timed on the device's clock where it has one
    station_time_s: Floats  # time.monotonic() of each reading, or of the one frame
    lost: int = 0  # readings that went missing since the chunk before
    lost_is_exact: bool = True
    uncorrected: Sample | None = None  # if a correction made `sample`

    def __len__(self) -> int:
        return len(self.station_time_s)

    @property
    def raw(self) -> Sample:
        """The readings as the device gave them."""
        return self.uncorrected or self.sample

    @property
    def nbytes(self) -> int:
        samples = filter(None, (self.sample, self.uncorrected))
        return self.station_time_s.nbytes + sum(values.nbytes for each in samples for values in _arrays(each).values())

    def since(self, start_s: float) -> "Chunk | None":
        """Without the readings that were taken before `start_s`; None if all were."""
        stale = int(np.searchsorted(self.station_time_s, start_s))
        if stale == 0:
            return self
        if stale == len(self):
            return None
        return self[stale:]

    def __getitem__(self, part: slice) -> "Chunk":
        """Some of a run's readings."""
        sample, uncorrected = _part(self.sample, part), self.uncorrected and _part(self.uncorrected, part)
        return replace(self, sample=sample, uncorrected=uncorrected, station_time_s=self.station_time_s[part])


def joined(pieces: Sequence[Sample]) -> Sample:
    """The runs of a series as one; a lone frame as it is."""
    whole: dict[str, Any] = {name: np.concatenate([vars(each)[name] for each in pieces]) for name in _arrays(pieces[0])}
    return replace(pieces[0], **whole)


def series_length(sample: Sample) -> int | None:
    """How many readings a series holds; None for a frame."""
    if isinstance(sample, Audio):
        return len(sample.waveform)
    return len(sample.time_s) if isinstance(sample, PenTrace | Motion | GazeTrace) else None


class ChunkBuffer:
    """First in, first out. What grows too old or does not fit is dropped, and the next chunk out reports it lost."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[float, Chunk]] = deque()
        self._bytes = 0
        self._lost = 0
        self._lost_is_exact = True

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def put(self, chunk: Chunk) -> None:
        now = time.monotonic()
        self._waiting.append((now, chunk))
        self._bytes += chunk.nbytes
        while len(self._waiting) > 1 and (
            self._bytes > MOST_BUFFERED_BYTES or now - self._waiting[0][0] > MOST_BUFFERED_S
        ):
            dropped = self.take()
            self._lost, self._lost_is_exact = dropped.lost + len(dropped), dropped.lost_is_exact

    def take(self) -> Chunk:
        _, chunk = self._waiting.popleft()
        self._bytes -= chunk.nbytes
        if self._lost:
            exact = chunk.lost_is_exact and self._lost_is_exact
            chunk = replace(chunk, lost=chunk.lost + self._lost, lost_is_exact=exact)
            self._lost = 0
        return chunk


def _arrays(sample: Sample) -> dict[str, NDArray[Any]]:
    return {name: value for name, value in vars(sample).items() if isinstance(value, np.ndarray)}


def _part(sample: Sample, part: slice) -> Sample:
    kept: dict[str, Any] = {name: values[part] for name, values in _arrays(sample).items()}
    return replace(sample, **kept)

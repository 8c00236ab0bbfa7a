"""Proof of a live person: a dot jumps at random, and the eyes must follow it."""

import secrets
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import Floats, GazeTrace, Sample
from biostation.edge.modalities.gaze.quality import LARGEST_READING_PX, LOOK_HINT, SIT_HINT

DURATION_S = 8.0
STOPS = 12
SHORTEST_STOP_S = 0.5
MARGIN = 0.1  # of the screen; trackers are poor at its edges
SHORTEST_JUMP = 0.25
NOMINAL_SCREEN_PX = (1920, 1080)

# The trace's clock may be 0.5 s behind the dot's or 1.5 s ahead, and the eyes take 0.1 to 0.4 s to react.
LAGS_S = np.arange(-0.4, 1.91, 0.05)
GLANCES_S = np.linspace(0.05, SHORTEST_STOP_S - 0.05, 9)  # into each stop
NEAREST_READING_S = 0.05
FEWEST_STOPS = 8
LEAST_AGREEMENT = 3.0  # standard errors of a correlation, on each axis


@dataclass(frozen=True, repr=False)
class DotChallenge:
    """Show each challenge once: a recording of its answer would pass it again."""

    jump_times_s: tuple[float, ...]
    places: tuple[tuple[float, float], ...]  # one more than there are jumps
    duration_s: float = DURATION_S

    @classmethod
    def random(cls, seed: int | None = None) -> Self:
        """Unpredictable, unless a seed is given."""
        random = np.random.default_rng(secrets.randbits(128) if seed is None else seed)
        stops_s = SHORTEST_STOP_S + (DURATION_S - STOPS * SHORTEST_STOP_S) * random.dirichlet(np.full(STOPS, 2))
        while True:
            # One stop in each row and each column of a grid, so that both axes always have something to show.
            cells = np.column_stack([random.permutation(STOPS), random.permutation(STOPS)])
            places = MARGIN + (1 - 2 * MARGIN) * (cells + random.random(cells.shape)) / STOPS
            if np.linalg.norm(np.diff(places, axis=0), axis=1).min() >= SHORTEST_JUMP:
                return cls(tuple(stops_s[:-1].cumsum().tolist()), tuple((x, y) for x, y in places.tolist()))

    def position_at(self, time_s: ArrayLike) -> Floats:
        """(n, 2) fractions of the screen from its top left. Before the start and after the end, the dot rests."""
        return np.array(self.places)[np.searchsorted(self.jump_times_s, np.atleast_1d(time_s), side="right")]

    def attach(self, sample: Sample) -> Sample:
        """The trace with the dot beside it, counting from its first reading."""
        if not isinstance(sample, GazeTrace):
            raise TypeError(f"a dot is answered by a GazeTrace, not by {type(sample).__name__}")
        return replace(sample, target_px=self.position_at(sample.time_s - sample.time_s[:1]) * NOMINAL_SCREEN_PX)


def check_following(trace: GazeTrace) -> None:
    """If a dot was shown, the eyes must have rested where it did, at some lag and under any offset and scale."""
    if trace.target_px is None:
        return
    start_s, dot_px = _stops(trace.time_s, trace.target_px)
    if len(start_s) < FEWEST_STOPS:
        raise TryAgain("the recording covers too few of the dot's jumps", LOOK_HINT)
    gaze_px, seen = _gaze_at_stops(trace, LAGS_S[:, None] + start_s)
    enough = seen.sum(axis=1) >= FEWEST_STOPS
    if (_agreement(gaze_px[enough], dot_px, seen[enough]) >= LEAST_AGREEMENT).any():
        return
    if not enough.all():  # the true lag may be one that could not be tested
        raise TryAgain("the eyes were seen too little to tell whether they followed the dot", SIT_HINT)
    raise SpoofSuspected("the eyes did not follow the dot", "Ask an assistant to check the client's identity.")


def _stops(time_s: Floats, target_px: Floats) -> tuple[Floats, Floats]:
    """When and where the dot came to rest. A dot that glides, or whose place is unknown, makes no stops."""
    first = np.flatnonzero(np.append(True, np.diff(target_px, axis=0).any(axis=1)))
    lasts_s = np.diff(time_s[first], append=time_s[-1])
    first = first[(lasts_s >= SHORTEST_STOP_S / 2) & (np.abs(target_px[first]) <= LARGEST_READING_PX).all(axis=1)]
    return time_s[first], target_px[first]


def _gaze_at_stops(trace: GazeTrace, start_s: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """By lag and stop: the median gaze, which passes over a late or short saccade, and whether the eyes were seen."""
    glances_s = start_s[..., None] + GLANCES_S
    nearest = np.searchsorted((trace.time_s[1:] + trace.time_s[:-1]) / 2, glances_s)
    seen = np.abs(trace.time_s[nearest] - glances_s) <= NEAREST_READING_S
    return np.median(trace.position_px[nearest], axis=2), seen.mean(axis=2) > 0.5


def _agreement(gaze_px: Floats, dot_px: Floats, seen: NDArray[np.bool_]) -> Floats:
    """By lag: Fisher's z of the correlation on the worse axis. The fewer the stops, the closer they must agree."""
    counts = seen[..., None]
    gaze, dot = (
        (places - places.mean(axis=1, keepdims=True, where=counts)) * counts
        for places in np.broadcast_arrays(gaze_px, dot_px)
    )
    spread = np.linalg.norm(gaze, axis=1) * np.linalg.norm(dot, axis=1)
    correlation = (gaze * dot).sum(axis=1) / np.maximum(spread, np.finfo(np.float32).tiny)
    return np.asarray(np.arctanh(np.clip(correlation.min(axis=1), 0, 0.999)) * np.sqrt(seen.sum(axis=1) - 3))

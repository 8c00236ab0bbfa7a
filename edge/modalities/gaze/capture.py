"""Collects one trace from the stream of an eye tracker, which is silent while it sees no eyes."""

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Floats, GazeTrace
from biostation.edge.modalities.gaze.quality import FASTEST_RATE_HZ, SIT_HINT

ENOUGH_S = 10  # the challenge, its longest delay and a reaction
LONGEST_BLINK_S = 0.5  # no more of a gap counts toward that time
MOST_KEPT = ENOUGH_S * FASTEST_RATE_HZ


class GazeEndpointer:
    """Starts with the first reading, from which the challenge counts, and ends after ENOUGH_S of readings."""

    def __init__(self) -> None:
        self._time_s: Floats = np.empty(0)
        self._position_px: Floats = np.empty((0, 2))
        self._complete = False

    def feed(self, piece: GazeTrace) -> bool:
        if not self._complete:
            time_s = np.concatenate([self._time_s, piece.time_s])[:MOST_KEPT]
            seen_s = np.minimum(np.diff(time_s, prepend=time_s[:1]), LONGEST_BLINK_S).cumsum()
            kept = int(np.searchsorted(seen_s, ENOUGH_S)) + 1
            self._complete = min(kept, MOST_KEPT) <= len(time_s)
            self._time_s = time_s[:kept]
            self._position_px = np.concatenate([self._position_px, piece.position_px])[: len(self._time_s)]
        return self._complete

    def sample(self) -> GazeTrace:
        if not len(self._time_s):
            raise TryAgain("no eyes were seen", SIT_HINT)
        return GazeTrace(self._time_s, self._position_px)

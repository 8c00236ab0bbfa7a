"""Finds the start and end of a walk in the stream of a hip unit."""

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Motion
from biostation.edge.modalities.gait.quality import find_walk, is_still

ENOUGH_CYCLES = 30
MEMORY_S = 45
CHECK_EVERY_S = 1.0
STOPPED_S = 1.5  # of standing still
LONGEST_TURN_S = 9  # of moving without a steady step: a slow turn, and the strides that it takes to find the next
MARGIN_S = 1.5  # kept around the walk, as the filters need it


class WalkEndpointer:
    """Ends after enough steady walking, or once a usable walk has stopped. A turn does not end it."""

    def __init__(self) -> None:
        self._heard = Motion(np.empty(0), np.empty((0, 3)))
        self._next_check_s = -np.inf
        self._complete = False

    def feed(self, piece: Motion) -> bool:
        # The checks fall on the same readings however the stream is cut into pieces.
        while len(piece.time_s) and not self._complete:
            due = int(np.searchsorted(piece.time_s, self._next_check_s))
            self._remember(_part(piece, slice(due + 1)))
            if due < len(piece.time_s):
                self._next_check_s = piece.time_s[due] + CHECK_EVERY_S
                self._complete = self._walk_is_over()
            piece = _part(piece, slice(due + 1, None))
        return self._complete

    def sample(self) -> Motion:
        cycles = find_walk(self._heard).cycles
        bounds_s = [cycles.start_s[0] - MARGIN_S, cycles.end_s[-1] + MARGIN_S]
        return _part(self._heard, slice(*np.searchsorted(self._heard.time_s, bounds_s)))

    def _remember(self, piece: Motion) -> None:
        time_s = np.concatenate([self._heard.time_s, piece.time_s])
        acceleration_g = np.concatenate([self._heard.acceleration_g, piece.acceleration_g])
        recent = time_s > time_s[-1] - MEMORY_S
        self._heard = Motion(time_s[recent], acceleration_g[recent])

    def _walk_is_over(self) -> bool:
        try:
            cycles = find_walk(self._heard).cycles
        except TryAgain:
            return False
        time_s = self._heard.time_s
        return bool(
            len(cycles) >= ENOUGH_CYCLES
            or time_s[-1] - cycles.end_s[-1] > LONGEST_TURN_S
            or is_still(self._heard.acceleration_g[np.searchsorted(time_s, time_s[-1] - STOPPED_S) - 1 :])
        )


def _part(motion: Motion, readings: slice) -> Motion:
    return Motion(motion.time_s[readings], motion.acceleration_g[readings])

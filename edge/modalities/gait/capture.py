"""Finds the start and end of a walk in the stream of a hip unit."""

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Motion
from biostation.edge.modalities.gait.quality import find_walk, is_still
from biostation.edge.modalities.gait.recent import RecentMotion, part_of

ENOUGH_CYCLES = 30
MEMORY_S = 45
CHECK_EVERY_S = 1.0
STOPPED_S = 1.5  # of standing still
LONGEST_TURN_S = 9  # of moving without a steady step: a slow turn, and the strides that it takes to find the next
MARGIN_S = 1.5  # kept around the walk, as the filters need it


class WalkEndpointer:
    """Ends after enough steady walking, or once a usable walk has stopped. A turn does not end it."""

    def __init__(self) -> None:
        self._recent = RecentMotion(MEMORY_S, CHECK_EVERY_S)
        self._complete = False

    def feed(self, piece: Motion) -> bool:
        self._complete = self._complete or any(map(_walk_is_over, self._recent.checks(piece)))
        return self._complete

    def sample(self) -> Motion:
        heard = self._recent.motion
        cycles = find_walk(heard).cycles
        bounds_s = [cycles.start_s[0] - MARGIN_S, cycles.end_s[-1] + MARGIN_S]
        return part_of(heard, slice(*np.searchsorted(heard.time_s, bounds_s)))


def _walk_is_over(heard: Motion) -> bool:
    try:
        cycles = find_walk(heard).cycles
    except TryAgain:
        return False
    return bool(
        len(cycles) >= ENOUGH_CYCLES
        or heard.time_s[-1] - cycles.end_s[-1] > LONGEST_TURN_S
        or is_still(heard.acceleration_g[np.searchsorted(heard.time_s, heard.time_s[-1] - STOPPED_S) - 1 :])
    )

"""The last seconds of a hip unit's stream."""

from collections.abc import Iterator

import numpy as np

from biostation.core.samples import Motion


class RecentMotion:
    def __init__(self, memory_s: float, check_every_s: float) -> None:
        self.motion = Motion(np.empty(0), np.empty((0, 3)))
        self._memory_s, self._check_every_s = memory_s, check_every_s
        self._next_check_s = -np.inf

    def checks(self, piece: Motion) -> Iterator[Motion]:
        """Take a piece, and give what is remembered at each check. These fall alike however the stream is cut."""
        while len(piece.time_s):
            due = int(np.searchsorted(piece.time_s, self._next_check_s))
            self._remember(part_of(piece, slice(due + 1)))
            if due < len(piece.time_s):
                self._next_check_s = piece.time_s[due] + self._check_every_s
                yield self.motion
            piece = part_of(piece, slice(due + 1, None))

    def _remember(self, piece: Motion) -> None:
        time_s = np.concatenate([self.motion.time_s, piece.time_s])
        acceleration_g = np.concatenate([self.motion.acceleration_g, piece.acceleration_g])
        recent = time_s > time_s[-1] - self._memory_s
        self.motion = Motion(time_s[recent], acceleration_g[recent])


def part_of(motion: Motion, readings: slice) -> Motion:
    return Motion(motion.time_s[readings], motion.acceleration_g[readings])

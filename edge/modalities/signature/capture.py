"""Finds one signature in a pen's stream."""

from typing import Any

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Motion, PenTrace
from biostation.edge.modalities.signature.writing import (
    LONGEST_S,
    MOST_READINGS,
    RECENT_S,
    SHORTEST_S,
    Recording,
    joined,
    moving_readings,
    part,
)

CLOSING_LIFT_S = 2.0
CLOSING_REST_S = 1.2
SHORTEST_MOVE_S = SHORTEST_S + RECENT_S  # even a knock looks like movement for as long as it sways the recent mean


class SignatureEndpointer:
    """A signature is the first burst of activity that is longer than a tap.

    A position pen is active whenever it reports, which is while it touches. A motion pen reports all the time, and is
    active while it moves.
    """

    def __init__(self) -> None:
        self._stream: Any = None  # a PenTrace or a Motion, as the pieces are
        self._signature: PenTrace | Motion | None = None
        self._complete = False

    def feed(self, piece: Recording) -> bool:
        if len(piece.time_s) and not self._complete:
            self._stream = piece if self._stream is None else joined(self._stream, piece)
            self._search()
        return self._complete

    def sample(self) -> PenTrace | Motion:
        if self._signature is None:
            raise TryAgain("no signature began", "Sign your name with the station's pen.")
        return self._signature

    def _search(self) -> None:
        time_s = self._stream.time_s
        if isinstance(self._stream, Motion):
            active, closing_s, shortest_s, margin_s = (
                moving_readings(self._stream),
                CLOSING_REST_S,
                SHORTEST_MOVE_S,
                RECENT_S,
            )
        else:
            active, closing_s, shortest_s, margin_s = np.arange(len(time_s)), CLOSING_LIFT_S, SHORTEST_S, 0.0

        self._signature = None
        needed_from_s = time_s[-1] - closing_s
        bursts = (
            np.split(time_s[active], np.flatnonzero(np.diff(time_s[active]) > closing_s) + 1) if active.size else []
        )
        for burst in bursts:
            start_s, end_s = burst[0], burst[-1]
            closed = time_s[-1] - end_s > closing_s
            if end_s - start_s >= shortest_s:
                self._signature = self._between(start_s - margin_s, end_s + margin_s)
                self._complete = bool(closed or end_s - start_s > LONGEST_S)
            if self._signature is not None or not closed:
                needed_from_s = start_s
                break
        self._stream = self._between(needed_from_s - margin_s, time_s[-1])
        self._complete |= len(self._stream.time_s) > MOST_READINGS

    def _between(self, start_s: float, end_s: float) -> Any:
        time_s = self._stream.time_s
        return part(self._stream, slice(np.searchsorted(time_s, start_s), np.searchsorted(time_s, end_s, "right")))

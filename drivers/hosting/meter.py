"""How fast and how fresh a stream is."""

import threading
import time
from collections import deque

from biostation.drivers.chunk import Chunk

WINDOW_S = 5.0
SHORTEST_WINDOW_S = 0.5


class Meter:
    def __init__(self) -> None:
        self._heard_s: float | None = None
        self.lost = 0
        self._first_s: float | None = None
        self._arrivals: deque[tuple[float, int]] = deque()
        self._counting = threading.Lock()

    def count(self, chunk: Chunk) -> None:
        now = time.monotonic()
        self._heard_s = float(chunk.station_time_s[-1]) if len(chunk) else now  # so a lag shows as age
        self.lost += chunk.lost
        if self._first_s is None:
            self._first_s = now  # what came with it was taken before
        else:
            with self._counting:
                self._arrivals.append((now, len(chunk)))

    def age_s(self) -> float | None:
        return None if self._heard_s is None else max(0.0, time.monotonic() - self._heard_s)

    def rate(self) -> tuple[float | None, float]:
        """Readings a second, and over how many seconds."""
        now = time.monotonic()
        with self._counting:
            while self._arrivals and self._arrivals[0][0] < now - WINDOW_S:
                self._arrivals.popleft()
            readings = sum(count for _, count in self._arrivals)
        measured_s = 0.0 if self._first_s is None else min(now - self._first_s, WINDOW_S)
        return readings / measured_s if measured_s > SHORTEST_WINDOW_S else None, measured_s

"""Those who want a device's stream: captures, which must get all of it, and taps, which get what they keep up with."""

import copy
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol

from biostation.core.errors import DeviceError
from biostation.core.samples import Sample
from biostation.drivers.chunk import Chunk, ChunkBuffer, series_length

MOST_WAITING_PIECES = 256

log = logging.getLogger(__name__)


class Member(Protocol):
    def put(self, chunk: Chunk) -> None:
        """Called on the supervisor's thread, so it must be quick and leave the chunk as it is."""


class Feed:
    """One capture's share. Once it has failed it stays failed, so that nothing is joined across a fault."""

    def __init__(self) -> None:
        self.read_s = time.monotonic()
        self._changed = threading.Condition()
        self._buffer = ChunkBuffer()
        self._start_s = -math.inf
        self._failure: DeviceError | None = None

    def put(self, chunk: Chunk) -> None:
        with self._changed:
            self._buffer.put(chunk)
            self._changed.notify()

    def fail(self, failure: DeviceError) -> None:
        with self._changed:
            self._failure, self._buffer = self._failure or failure, ChunkBuffer()
            self._changed.notify()

    def start_now(self) -> None:
        with self._changed:
            self._buffer, self._start_s = ChunkBuffer(), time.monotonic()

    def read(self, timeout_s: float) -> Chunk | None:
        self.read_s = deadline_s = time.monotonic() + timeout_s
        with self._changed:
            while self._changed.wait_for(lambda: self._buffer or self._failure, deadline_s - time.monotonic()):
                if self._failure:
                    raise self._failure
                if (chunk := self._buffer.take().since(self._start_s)) is not None:
                    return chunk
        return None


class Tap:
    """Calls `listener` from a thread of its own. One that falls behind gets the newest frame, or the newest pieces."""

    def __init__(self, device: str, listener: Callable[[Sample], None]) -> None:
        self._device = device
        self._changed = threading.Condition()
        self._waiting: deque[Sample] = deque(maxlen=MOST_WAITING_PIECES)
        self._closed = False
        threading.Thread(target=self._run, args=(listener,), name=f"{device} tap", daemon=True).start()

    def put(self, chunk: Chunk) -> None:
        if len(chunk):
            with self._changed:
                if series_length(chunk.sample) is None:
                    self._waiting.clear()
                self._waiting.append(chunk.sample)
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _next(self) -> Sample | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            return None if self._closed else self._waiting.popleft()

    def _run(self, listener: Callable[[Sample], None]) -> None:
        reported = False
        while sample := self._next():
            try:
                listener(copy.deepcopy(sample))  # it may draw on the frame that a capture holds
            except Exception as error:
                if not reported:
                    log.warning("A listener to %s failed with %s", self._device, type(error).__name__)
                reported = True

"""Finds frames in a byte stream that may start anywhere and hold noise."""

from collections.abc import Callable


class FrameFinder:
    """`measure` gets the bytes from a `marker` on, `longest` of them at most.

    It gives the length of the sound frame that starts there, 0 if none does, or None if it needs more bytes.
    """

    def __init__(self, marker: bytes, longest: int, measure: Callable[[bytes], int | None]) -> None:
        self._marker = marker
        self._longest = longest
        self._measure = measure
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        stream, done = self._unfinished + data, 0
        frames: list[bytes] = []
        while (start := stream.find(self._marker, done)) >= 0:
            length = self._measure(stream[start : start + self._longest])
            if length is None:
                self._unfinished = stream[start:]
                return frames
            if length:
                frames.append(stream[start : start + length])
            done = start + (length or 1)  # a marker also occurs inside data, so a true one may follow at once
        self._unfinished = stream[max(done, len(stream) - len(self._marker) + 1) :]
        return frames

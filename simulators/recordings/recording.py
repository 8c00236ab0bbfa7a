"""A recording, read from its file piece by piece."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from biostation.core.errors import DeviceError, InputError
from biostation.core.samples import Sample
from biostation.drivers.chunk import Chunk, joined, series_length
from biostation.drivers.tap import Facts, Traffic, Way
from biostation.simulators.recordings.container import FileReader, damaged
from biostation.simulators.recordings.entries import (
    SESSIONS_TOPIC,
    STATION_TOPIC,
    STREAMS,
    UNREADABLE,
    Capture,
    Document,
    Entry,
    Header,
    Session,
    topic_of,
    unpack,
)


@dataclass(frozen=True, kw_only=True)
class RecordedDevice(Facts):
    """With the facts of its last opening."""

    name: str
    driver: str | None  # None if it was imported from files
    trait: str
    settings: Document


@dataclass(frozen=True)
class Tally:
    readings: int
    rate_hz: float | None
    lost: int  # by the device or its link
    wire_bytes: int
    gaps: int  # in the recording: it began after the device was opened, was trimmed, or could not keep up
    faults: list[str]


class Recording:
    """It holds no file open, and needs no closing. To see more of a file that still grows, open it anew."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self._file = FileReader(self.path)
        self.key = self._file.key  # of this file alone
        self.encrypted = self.key is not None
        self.complete = self._file.is_whole()
        if (payload := self._file.first(STATION_TOPIC)) is None:
            raise InputError(f"{self.path}: it was cut off before its first record", "Record again.")
        self.header: Header = self._unpacked(Header, payload)

    @cached_property
    def duration_s(self) -> float:
        return (self._file.latest_ns() - self.header.began_unix_ns) / 1e9

    @cached_property
    def devices(self) -> dict[str, RecordedDevice]:
        facts: dict[str, Any] = {entry.device: entry.content for entry in self.entries(kinds=[Facts])}
        try:
            return {
                name: RecordedDevice(name=name, **listed, **vars(facts.get(name) or Facts("")))
                for name, listed in self.header.devices.items()
            }
        except TypeError:
            raise damaged(self.path) from None

    @cached_property
    def sessions(self) -> list[Session]:
        return [self._unpacked(Session, payload) for _, _, payload in self._file.messages([SESSIONS_TOPIC])]

    def device(self, name: str) -> RecordedDevice:
        return self.devices[self.chosen([name])[0]]

    def chosen(self, names: Iterable[str] = ()) -> list[str]:
        """These devices, if it has them; with none, all."""
        names, known = list(dict.fromkeys(names)), list(self.header.devices)
        for name in set(names) - set(known):
            raise InputError(f"{self.path} has no device called {name!r}", f"Use one of: {', '.join(known)}.")
        return names or known

    def entries(self, devices: Iterable[str] = (), kinds: Iterable[type] = STREAMS) -> Iterator[Entry]:
        """Each device's are in the order in which they happened."""
        topics = {topic_of(device, kind): (device, kind) for device in self.chosen(devices) for kind in kinds}
        for topic, unix_ns, payload in self._file.messages(topics):
            device, kind = topics[topic]
            time_s = self.header.began_s + (unix_ns - self.header.began_unix_ns) / 1e9
            yield Entry(time_s, device, self._unpacked(kind, payload))

    def events(self, device: str, *kinds: type) -> Iterator[Any]:
        """Those of these kinds: Facts, Traffic, Chunk or DeviceError."""
        topics = {topic_of(device, kind): kind for device in self.chosen([device]) for kind in kinds}
        return (self._unpacked(topics[topic], payload) for topic, _, payload in self._file.messages(topics))

    def chunks(self, device: str) -> Iterator[Chunk]:
        return self.events(device, Chunk)

    def runs(self, device: str) -> Iterator[Chunk]:
        """Frames one by one. A series comes as one chunk for each opening, since its clock starts again there."""
        pieces: list[Chunk] = []
        for event in self.events(device, Chunk, Facts):
            if isinstance(event, Chunk) and len(event):
                pieces.append(event)
            if pieces and (isinstance(event, Facts) or series_length(pieces[0].sample) is None):
                yield _as_one(pieces)
                pieces = []
        if pieces:
            yield _as_one(pieces)

    def samples(self, device: str, *, raw: bool = False) -> Iterator[Sample]:
        return (run.raw if raw else run.sample for run in self.runs(device))

    def captures(self, device: str) -> list[Sample]:
        """What the device gave at each request of the recorded sessions; of a camera, the last frame."""
        asked = [each for session in self.sessions for each in session.captures if each.device == device]
        taken = ([chunk.sample for chunk in chunks if len(chunk)] for chunks in by_capture(self.chunks(device), asked))
        return [pieces[-1] if series_length(pieces[0]) is None else joined(pieces) for pieces in taken if pieces]

    def tally(self, device: str) -> Tally:
        readings = lost = wire_bytes = gaps = 0
        first_s = last_s = 0.0
        faults = []
        for event in self.events(device, Chunk, Traffic, DeviceError):
            if isinstance(event, Chunk):
                if len(event):
                    first_s, last_s = first_s if readings else event.station_time_s[0], event.station_time_s[-1]
                readings, lost = readings + len(event), lost + event.lost
            elif isinstance(event, Traffic):
                wire_bytes += 0 if event.way is Way.NOTED else sum(map(len, event.packets))
                gaps += event.way is Way.MISSED
            else:
                faults.append(str(event))
        rate_hz = float((readings - 1) / (last_s - first_s)) if last_s > first_s else None
        return Tally(readings, rate_hz, lost, wire_bytes, gaps, faults)

    def _unpacked(self, kind: type, payload: bytes) -> Any:
        try:
            return unpack(kind, payload)
        except UNREADABLE:
            raise damaged(self.path) from None


def by_capture(chunks: Iterable[Chunk], captures: Sequence[Capture]) -> list[list[Chunk]]:
    """The chunks that each capture read, with the empty ones between them, which report losses."""
    taken: list[list[Chunk]] = [[] for _ in captures]
    newest_s = -math.inf
    for chunk in chunks:
        first_s, newest_s = chunk.station_time_s[[0, -1]] if len(chunk) else (newest_s, newest_s)
        for capture, kept in zip(captures, taken, strict=True):
            if newest_s >= capture.from_s and first_s <= capture.to_s:
                kept.append(chunk.since(capture.from_s) or chunk)
    return taken


def _as_one(pieces: Sequence[Chunk]) -> Chunk:
    if len(pieces) == 1:
        return pieces[0]
    uncorrected = joined([piece.raw for piece in pieces]) if pieces[0].uncorrected else None
    times_s, lost = np.concatenate([piece.station_time_s for piece in pieces]), sum(piece.lost for piece in pieces)
    exact = all(piece.lost_is_exact for piece in pieces)
    return Chunk(joined([piece.sample for piece in pieces]), times_s, lost, exact, uncorrected)

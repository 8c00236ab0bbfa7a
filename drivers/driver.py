"""What every driver shares: a thread that drains the device into a bounded buffer, and a watchdog."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.samples import Sample
from biostation.core.validation import Strict
from biostation.drivers.chunk import Chunk, ChunkBuffer
from biostation.drivers.correcting import Correction, Corrections
from biostation.drivers.tap import Event, Facts
from biostation.drivers.wire import Wire

POLL_PAUSE_S = 0.01
POLL_DEADLINE_S = 10.0

Poll: TypeAlias = Callable[[], Iterable[Chunk]]
"""Gives all that the device has sent since the last call. It waits briefly or not at all, and raises DeviceError."""


class OutOfReach(DeviceError):
    """A wireless device is switched off, charging or far away, and nothing is wrong with the station."""


class Driver(ABC):
    """One device. A subclass names its `trait`, `Settings` and `device_model`, and writes `_connect`."""

    trait: ClassVar[str]
    Settings: ClassVar[type[Strict]]
    device_model: str  # calibrations are made for one model; a device that names itself refines this when opened
    longest_silence_s: float | None = 3.0  # None for a device that says nothing at rest
    usual_rate_hz: float | None = None  # of readings, once it is open; None if that depends on the person
    native_rate_hz: float | None = None  # of a device whose readings are resampled, once it is open
    battery_percent: int | None = None
    serial_number: str | None = None  # once it is open: the label, else the device's own, else its link's
    label: str | None = None  # it wins, as a link may know only an adapter's number, or one that twins share
    corrections: Corrections | None = None
    correction: Correction | None = None  # chosen from `corrections` at each open

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        self.wire = Wire()
        self._changed = threading.Condition()  # guards everything below
        self._thread: threading.Thread | None = None
        self._buffer = ChunkBuffer()
        self._failure: Exception | None = None
        self._wanted_s = -math.inf  # someone waits for a poll that begins after this
        self._drained_s = -math.inf  # when the last complete poll began
        self._start_s = -math.inf  # older readings are never handed out
        self._read_s = -math.inf  # when the newest one that was handed out was taken

    @abstractmethod
    def _connect(self, resources: ExitStack) -> Poll:
        """Start the device, with a deadline on each wait, and leave the undoing of each step in `resources`."""

    def read_log(self, path: Path) -> Sample:
        """A recording that was downloaded from the device. The driver need not be open."""
        raise InputError(f"{path}: the {self.device_model} keeps no logs", "Capture from the device itself.")

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self) -> None:
        self.close()
        with ExitStack() as resources:
            poll = self.connect(resources)
            self._failure = None
            self._thread = threading.Thread(
                target=self._run, args=(poll, resources.pop_all()), name=f"{self.device_model} driver", daemon=True
            )
            self._thread.start()

    def connect(self, resources: ExitStack) -> Poll:
        """The corrected stream without a thread or a buffer, for a caller that polls by itself."""
        self.wire.tap.begin_greeting()
        self.wire.serial_number = None
        try:
            poll = self._connect(resources)
        except DeviceError as refusal:
            self.wire.tap.put(refusal)
            raise
        self.serial_number = self.label or self.wire.serial_number
        self.correction = self.corrections(self.device_model, self.serial_number) if self.corrections else None
        self.wire.tap.put(self.facts())
        return lambda: [self._delivered(chunk) for chunk in poll()]

    def facts(self) -> Facts:
        correction = self.correction.to_json() if self.correction else None
        return Facts(self.device_model, self.serial_number, self.usual_rate_hz, self.native_rate_hz, correction)

    def tapped(self) -> list[Event]:
        """All that has happened since the last call. The first call switches the tap on; `read` is not affected."""
        return self.wire.tap.take()

    def close(self) -> None:
        with self._changed:
            thread, self._thread, self._buffer = self._thread, None, ChunkBuffer()
            self._changed.notify_all()
        if thread:
            thread.join(POLL_DEADLINE_S)

    def read(self, timeout_s: float) -> Chunk | None:
        """The next chunk, or None if none comes in time. A fault is raised once all that came before it is read."""
        self._require_open()
        deadline = time.monotonic() + timeout_s
        with self._changed:
            while self._changed.wait_for(lambda: self._buffer or self._failure, deadline - time.monotonic()):
                if self._failure and not self._buffer:
                    raise self._failure
                if (chunk := self._buffer.take().since(self._start_s)) is not None:
                    self._read_s = float(chunk.station_time_s[-1]) if len(chunk) else self._read_s
                    return chunk
        return None

    @property
    def span_read_s(self) -> tuple[float, float]:
        """The station times between which lie the readings that were read since `drop_stale`."""
        return self._start_s, self._read_s

    def catch_up(self) -> None:
        """Wait until `read` has all that has reached this computer so far."""
        self._require_open()
        with self._changed:
            self._wanted_s = now = time.monotonic()
            self._changed.notify_all()
            if not self._changed.wait_for(lambda: self._drained_s >= now or self._failure, POLL_DEADLINE_S):
                raise self._silent(POLL_DEADLINE_S)

    def drop_stale(self) -> None:
        """Forget every reading taken until now, also those that are still on their way."""
        self.catch_up()
        with self._changed:
            self._buffer, self._start_s = ChunkBuffer(), time.monotonic()
            if self._failure:
                raise self._failure

    def _delivered(self, chunk: Chunk) -> Chunk:
        if self.correction and len(chunk):
            chunk = replace(chunk, sample=self.correction.apply(chunk.sample), uncorrected=chunk.sample)
        self.wire.tap.put(chunk)
        return chunk

    def _run(self, poll: Poll, resources: ExitStack) -> None:
        with resources:  # released at once on a fault: a port that is still held comes back under another name
            try:
                self._drain(poll)
            except Exception as failure:  # the reader raises it
                with self._changed:
                    if not self._dismissed():
                        if isinstance(failure, DeviceError):
                            self.wire.tap.put(failure)
                        self._failure = failure
                        self._changed.notify_all()

    def _drain(self, poll: Poll) -> None:
        heard_s = time.monotonic()
        while not self._dismissed():
            began_s = time.monotonic()
            chunks = list(poll())
            if chunks:
                heard_s = time.monotonic()
            elif self.longest_silence_s is not None and began_s - heard_s > self.longest_silence_s:
                raise self._silent(self.longest_silence_s)
            with self._changed:
                if self._dismissed():
                    return
                for chunk in chunks:
                    self._buffer.put(chunk)
                self._drained_s = began_s
                self._changed.notify_all()
                if not chunks:
                    self._changed.wait_for(lambda: self._dismissed() or self._wanted_s > self._drained_s, POLL_PAUSE_S)

    def _dismissed(self) -> bool:
        """Whether the calling thread's turn is over. One that hung through a close must not serve the next open."""
        return self._thread is not threading.current_thread()

    def _require_open(self) -> None:
        if self._thread is None:
            raise DeviceError(Fault.ABSENT, f"The {self.device_model} is not open", "Open its driver first.")

    def _silent(self, seconds: float) -> DeviceError:
        cause = f"The {self.device_model} has sent nothing for {seconds:g} s"
        return DeviceError(Fault.SILENT, cause, "Check its power and its link, then switch it off and on.")

"""A recorded device as a driver that a station can use."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from biostation.core.errors import DeviceError, InputError
from biostation.core.samples import Floats, GazeTrace, Motion, PenTrace
from biostation.core.validation import Strict
from biostation.drivers import DRIVERS, Chunk, Driver
from biostation.drivers.driver import Poll
from biostation.drivers.slot_unit import SlotUnit
from biostation.simulators.recordings.recording import Recording
from biostation.simulators.recordings.replaying import replay

LOOP_PAUSE_S = 0.01
MOST_CHUNKS_A_POLL = 32


class ReplayingDriver(Driver):
    """Plays from the start at each open, `speed` times as fast as it was recorded, and is quiet after the end.

    At `math.inf` it goes as fast as it is read. A recorded fault strikes where it did; with `loop` it is left out.
    """

    Settings = Strict
    longest_silence_s = None

    def __init__(self, path: str | Path, device: str, speed: float = 1.0, loop: bool = False) -> None:
        super().__init__(Strict())
        if not speed > 0:
            raise InputError(f"A recording cannot play at speed {speed}", "Give a speed above 0; 1 is real time.")
        self._recording, self._speed, self._loop = Recording(path), speed, loop
        self._device = recorded = self._recording.device(device)
        if recorded.driver and issubclass(DRIVERS[recorded.driver], SlotUnit):
            cause = f"{device} in {path} is a unit that answers for its own slots, so it cannot serve other clients"
            raise InputError(cause, "Use its simulator, or `biostation recordings replay` for the recorded sessions.")
        self.trait = recorded.trait  # type: ignore[misc]  # one class plays every trait
        self.device_model = recorded.device_model or device
        self.usual_rate_hz, self.native_rate_hz = recorded.usual_rate_hz, recorded.native_rate_hz
        self.playing = False

    def _connect(self, resources: ExitStack) -> Poll:
        self.wire.serial_number, self.playing = self._device.serial_number, True
        self._script = self._rounds()
        self._upcoming = next(self._script, None)
        self._began_s = self._polled_s = time.monotonic()
        return self._poll

    def _rounds(self) -> Iterator[Chunk | DeviceError]:
        """With station times in seconds from the first reading."""
        station_clock, device_clock = _Onward(start_s=0.0), _Onward()
        while True:
            for event in replay(self._recording, self._device.name):
                if isinstance(event, Chunk) and len(event):
                    sample = event.sample
                    if isinstance(sample, PenTrace | Motion | GazeTrace):
                        sample = replace(sample, time_s=device_clock(sample.time_s))
                    yield replace(event, sample=sample, station_time_s=station_clock(event.station_time_s))
                elif isinstance(event, Chunk) or not self._loop:
                    yield event
            if not self._loop or station_clock.last_s is None:
                return

    def _poll(self) -> list[Chunk]:
        chunks: list[Chunk] = []
        self.playing = self._upcoming is not None
        if self._speed == math.inf and self._buffer:
            return chunks
        while isinstance(self._upcoming, Chunk) and len(chunks) < MOST_CHUNKS_A_POLL:
            if (chunk := self._if_due(self._upcoming)) is None:
                break
            chunks.append(chunk)
            self._upcoming = next(self._script, None)
        if isinstance(self._upcoming, DeviceError) and not chunks:
            raise self._upcoming
        return chunks

    def _if_due(self, chunk: Chunk) -> Chunk | None:
        now_s = time.monotonic()
        if self._speed == math.inf:
            times_s, self._polled_s = np.linspace(self._polled_s, now_s, len(chunk) + 1)[1:], now_s
        else:
            times_s = self._began_s + chunk.station_time_s / self._speed
        return None if len(chunk) and times_s[-1] > now_s else replace(chunk, station_time_s=times_s)


class _Onward:
    """Where a clock starts again, as in the next round, it goes on from where it was."""

    def __init__(self, start_s: float | None = None) -> None:
        self._start_s = start_s
        self._shift_s = 0.0
        self.last_s: float | None = None

    def __call__(self, times_s: Floats) -> Floats:
        if self.last_s is None:
            self._shift_s = 0.0 if self._start_s is None else self._start_s - times_s[0]
        elif times_s[0] + self._shift_s <= self.last_s:
            self._shift_s = self.last_s + LOOP_PAUSE_S - times_s[0]
        self.last_s = times_s[-1] + self._shift_s
        return times_s + self._shift_s

"""A recorded device as a driver that a station can use."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from biostation.core.errors import DeviceError, InputError
from biostation.core.samples import GazeTrace, Motion, PenTrace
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
        """With station times in seconds from the first reading. Each round's clocks go on from the round before."""
        station_s = device_s = -LOOP_PAUSE_S
        while True:
            station_shift_s = device_shift_s = None
            for event in replay(self._recording, self._device.name):
                if isinstance(event, Chunk) and len(event):
                    if station_shift_s is None:
                        station_shift_s = station_s + LOOP_PAUSE_S - event.station_time_s[0]
                        device_shift_s = 0.0 if station_s < 0 else device_s + LOOP_PAUSE_S - _device_times(event)[0]
                    event = _shifted(event, station_shift_s, device_shift_s or 0.0)
                    station_s, device_s = event.station_time_s[-1], _device_times(event)[-1]
                if isinstance(event, Chunk) or not self._loop:
                    yield event
            if not self._loop or station_shift_s is None:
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


def _device_times(chunk: Chunk) -> list[float]:
    timed = isinstance(chunk.sample, PenTrace | Motion | GazeTrace)
    return list(vars(chunk.sample)["time_s"]) if timed else [0.0]


def _shifted(chunk: Chunk, station_shift_s: float, device_shift_s: float) -> Chunk:
    sample = chunk.sample
    if isinstance(sample, PenTrace | Motion | GazeTrace):
        sample = replace(sample, time_s=sample.time_s + device_shift_s)
    return replace(chunk, sample=sample, station_time_s=chunk.station_time_s + station_shift_s)

"""A wired WitMotion sensor with short frames, and a Bluetooth one with long frames."""

import struct
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats, Motion
from biostation.core.settings.simulator import FaultKind, SimulatorSettings
from biostation.drivers.links.framing import FrameFinder
from biostation.drivers.witmotion import frames
from biostation.drivers.witmotion.frames import BAUD, BAUD_CODES, CONTENT, RATE, RATE_HZ
from biostation.simulators.faults import REFUSALS, STREAM_FAULTS
from biostation.simulators.inertial import InertialSensor, altered_rows
from biostation.simulators.links.bluetooth import Peripheral, Profile
from biostation.simulators.simulator import Simulator
from biostation.simulators.wired import SerialSimulator

PROFILE = Profile(frames.SERVICE, frames.WRITE, frames.NOTIFY, write_with_response=True)
COMMAND_BYTES = 5
COUNTS_PER_UNIT = np.repeat([frames.COUNTS_PER_G, 32_768 / 2000], 3)  # for g, and for degrees a second
GYROSCOPE = 0x52
FACTORY = {CONTENT: 0b11110, RATE: 6, BAUD: BAUD_CODES[frames.FACTORY_BAUD]}
SET_UP = {CONTENT: frames.CLOCK_AND_ACCELERATION, RATE: frames.RATE_100_HZ, BAUD: BAUD_CODES[frames.FAST_BAUD]}
FACTORY_RATE_HZ = 10
REST_BATCH_S = 0.04


class _WitMotionSimulator(Simulator[bytes]):
    """It starts as a driver left it; `registers.update(FACTORY)` makes it new. It ignores writes until unlocked."""

    plays = Motion
    period_s = 1 / RATE_HZ
    possible_faults = STREAM_FAULTS | REFUSALS
    long_frames: bool
    _sensor: InertialSensor

    def __init__(self, speed: float = 1.0) -> None:
        super().__init__(speed)
        self.registers = dict(SET_UP)
        self._commands = FrameFinder(frames.COMMAND_MARKER, COMMAND_BYTES, _measure_command)
        self._answers: list[bytes] = []

    def _hear(self, data: bytes) -> None:
        for command in self._commands.feed(data):
            register, value = struct.unpack("<2xBH", command)
            if register == frames.READ:
                words = struct.pack("<8H", *(self.registers.get(value + step, 0) for step in range(8)))
                long_answer = frames.MARKER + struct.pack("<BH", frames.LONG_REGISTERS, value) + words
                self._answers.append(long_answer if self.long_frames else _short(frames.SHORT_REGISTERS, words[:8]))
            elif register == frames.LOCK or self.registers.get(frames.LOCK) == frames.UNLOCKED:
                self.registers[register] = value

    def _script(self, sample: Motion) -> Iterable[tuple[float, bytes]]:
        rows = _counts(self._sensor.replay(sample, RATE_HZ))
        return ((index / RATE_HZ, row.tobytes()) for index, row in enumerate(rows))

    def _resting(self) -> Iterator[tuple[float, bytes]]:
        """In batches, as a radio or a USB adapter hands them on, which also keeps an idle desk cheap."""
        waited_s = time.monotonic() - self._switched_on_s - self._clock_s
        if waited_s > REST_BATCH_S or self._answers or self._scripts:
            yield from super()._resting()

    def _rest(self) -> bytes:
        return _counts(self._sensor.rest(1)).tobytes()

    def _altered(self, reading: bytes, change: Callable[[Any], Any]) -> bytes:
        return _counts(altered_rows(np.frombuffer(reading, "<i2")[None] / COUNTS_PER_UNIT, change)).tobytes()

    def _encode(self, reading: bytes, clock_s: float) -> bytes:
        if self.registers[RATE] != frames.RATE_100_HZ and round(clock_s * RATE_HZ) % (RATE_HZ // FACTORY_RATE_HZ):
            return b""
        answer = self._answers.pop(0) if self._answers else b""  # it takes its turn between two readings
        if self.long_frames:
            return answer + (frames.LONG_STARTS[0] + reading).ljust(frames.LONG_BYTES, b"\0")
        second, millisecond = divmod(round((clock_s - self._wraps_at_s) * 1000), 1000)  # it wraps at the hour
        clock = struct.pack("<4xBBH", second // 60 % 60, second % 60, millisecond)
        words = {frames.CLOCK: clock, frames.ACCELERATION: reading[:6], GYROSCOPE: reading[6:]}
        chosen = (kind for kind in words if self.registers[CONTENT] >> (kind - frames.CLOCK) & 1)
        return answer + b"".join(_short(kind, words[kind]) for kind in chosen)


class WitMotionSerialSimulator(SerialSimulator[bytes], _WitMotionSimulator):
    """With `long_frames`, it is a Bluetooth model on its USB cable."""

    possible_faults = _WitMotionSimulator.possible_faults | {FaultKind.WRAP}

    def __init__(self, speed: float = 1.0, long_frames: bool = False) -> None:
        super().__init__(speed)
        self.long_frames = long_frames

    def _plug_in(self, resources: ExitStack) -> None:
        self._sensor = InertialSensor(self.seed)
        super()._plug_in(resources)

    def _receive(self, data: bytes) -> None:
        if any(self.registers[BAUD] == code and self._port.runs_at(baud) for baud, code in BAUD_CODES.items()):
            self._hear(data)


class WitMotionBleSimulator(_WitMotionSimulator):
    long_frames = True

    def __init__(self, speed: float = 1.0) -> None:
        super().__init__(speed)
        self.peripheral = Peripheral(PROFILE, self._hear)

    @property
    def settings(self) -> Mapping[str, object]:
        return self.peripheral.settings

    def configure(self, settings: SimulatorSettings) -> None:
        super().configure(settings)
        self.peripheral.take_address_from(settings.serial)

    def _plug_in(self, resources: ExitStack) -> None:
        self._sensor = InertialSensor(self.seed)
        resources.enter_context(self.peripheral.refusing(self.refusal))

    def _send(self, packets: list[bytes]) -> None:
        self.peripheral.stream(b"".join(packets))


def _measure_command(command: bytes) -> int | None:
    return COMMAND_BYTES if len(command) == COMMAND_BYTES else None


def _short(kind: int, words: bytes) -> bytes:
    body = frames.MARKER + bytes([kind]) + words.ljust(8, b"\0")
    return body + bytes([sum(body) & 0xFF])


def _counts(readings: Floats) -> NDArray[np.int16]:
    return np.asarray(np.rint(readings * COUNTS_PER_UNIT).clip(-32_768, 32_767), "<i2")

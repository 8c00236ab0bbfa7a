"""Joins the accelerometer's and the gyroscope's messages, which share no index, into chunks."""

import operator
from collections import deque
from collections.abc import Iterable

import numpy as np

from biostation.core.samples import Motion
from biostation.drivers.chunk import Chunk
from biostation.drivers.metawear.messages import PACKED_READINGS, RATE_HZ, Readings, Sensor
from biostation.drivers.timing import SampleClock

MOST_ROUNDS_OUT_OF_STEP = 10


class MotionStream:
    def __init__(self, accelerometer: Sensor, gyroscope: Sensor) -> None:
        self._unpaired: dict[Sensor, deque[Readings]] = {accelerometer: deque(), gyroscope: deque()}
        self._clock = SampleClock(RATE_HZ)
        self._second: Sensor | None = None  # the one whose message ends each round
        self._rounds_out_of_step = 0
        self._lost = 0

    def feed(self, messages: Iterable[bytes], arrival_s: float) -> list[Chunk]:
        rows = [row for message in messages for row in self._paired(message)]
        if not rows:
            return []
        readings = np.array(rows)
        time_s, station_s, lost = self._clock.stamp(len(readings), arrival_s, known_lost=self._lost)
        self._lost = 0
        return [Chunk(Motion(time_s, readings[:, :3], readings[:, 3:]), station_s, lost, lost_is_exact=False)]

    def _paired(self, message: bytes) -> Readings:
        """The readings of all six axes that this message completes."""
        for sensor, waiting in self._unpaired.items():
            if (readings := sensor.unpack(message)) is None:
                continue
            if self._second is None:
                waiting.clear()  # one sensor starts later than the other
            waiting.append(readings)
            rows = []
            if all(self._unpaired.values()):
                accelerations, rotations = map(deque.popleft, self._unpaired.values())
                rows = list(map(operator.add, accelerations, rotations))
                self._second = self._second or sensor
            if sensor is self._second:
                self._keep_in_step()
            return rows
        return []

    def _keep_in_step(self) -> None:
        """If one sensor stays ahead, messages of the other were lost, and every later pair would be askew."""
        ahead = max(self._unpaired.values(), key=len)
        self._rounds_out_of_step = self._rounds_out_of_step + 1 if ahead else 0
        if self._rounds_out_of_step > MOST_ROUNDS_OUT_OF_STEP:
            self._lost += PACKED_READINGS * len(ahead)
            self._rounds_out_of_step = 0
            ahead.clear()

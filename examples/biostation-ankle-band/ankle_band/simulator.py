"""The band's end of the serial port."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from ankle_band import protocol
from biostation.core.samples import Floats, Motion
from biostation.simulators.faults import REFUSALS, STREAM_FAULTS
from biostation.simulators.inertial import InertialSensor, altered_rows
from biostation.simulators.wired import SerialSimulator


class AnkleBandSimulator(SerialSimulator[Floats]):
    """A reading is one row of acceleration and rotation."""

    plays = Motion
    period_s = 1 / protocol.RATE_HZ
    possible_faults = STREAM_FAULTS | REFUSALS

    def _plug_in(self, resources: ExitStack) -> None:
        self._sensor = InertialSensor(self.seed)
        super()._plug_in(resources)

    def _script(self, sample: Motion) -> Iterable[tuple[float, Floats]]:
        rows = self._sensor.replay(sample, protocol.RATE_HZ)
        return ((index / protocol.RATE_HZ, row[None]) for index, row in enumerate(rows))

    def _rest(self) -> Floats:
        return self._sensor.rest(1)

    def _altered(self, reading: Floats, change: Callable[[Any], Any]) -> Floats:
        return altered_rows(reading, change)

    def _encode(self, reading: Floats, clock_s: float) -> bytes:
        axes = np.rint(reading[0, :3] * protocol.COUNTS_PER_G).clip(-32_768, 32_767).astype(int).tolist()
        return protocol.encode(round(clock_s * protocol.RATE_HZ), *axes)

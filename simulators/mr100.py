"""An MR100 on a pseudo-terminal, in the driver's default row layout."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from biostation.core.samples import Floats, Motion
from biostation.core.settings.simulator import FaultKind
from biostation.drivers.mr100.rows import RowLayout
from biostation.simulators.faults import REFUSALS, STREAM_FAULTS
from biostation.simulators.inertial import InertialSensor
from biostation.simulators.wired import SerialSimulator

LAYOUT = RowLayout()
RANGE_G = 6


class Mr100Simulator(SerialSimulator[list[int]]):
    plays = Motion
    period_s = 1 / LAYOUT.rate_hz
    possible_faults = STREAM_FAULTS | REFUSALS | {FaultKind.WRAP}

    def _plug_in(self, resources: ExitStack) -> None:
        self._sensor = InertialSensor(self.seed)
        super()._plug_in(resources)

    def _script(self, sample: Motion) -> Iterable[tuple[float, list[int]]]:
        rows = _counts(self._sensor.replay(sample, LAYOUT.rate_hz))
        return ((index / LAYOUT.rate_hz, row) for index, row in enumerate(rows))

    def _rest(self) -> list[int]:
        return _counts(self._sensor.rest(1))[0]

    def _altered(self, reading: list[int], change: Callable[[Any], Any]) -> list[int]:
        acceleration_g = (np.array([reading]) - LAYOUT.zero_count) / LAYOUT.counts_per_g
        return _counts(change(Motion(np.zeros(1), acceleration_g)).acceleration_g)[0]

    def _encode(self, reading: list[int], clock_s: float) -> bytes:
        stamp_ms = round((clock_s - self._wraps_at_s) * 1000) % 2**LAYOUT.time_bits
        return b"%d,%d,%d,%d\r\n" % (stamp_ms, *reading)


def _counts(readings: Floats) -> list[list[int]]:
    counts = np.clip(readings[:, :3], -RANGE_G, RANGE_G) * LAYOUT.counts_per_g + LAYOUT.zero_count
    rows: list[list[int]] = np.rint(counts).astype(int).tolist()
    return rows

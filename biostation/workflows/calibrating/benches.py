"""An open device and the engineer who handles it: a person, or a simulated one for a simulated device."""

import math
import time
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from biostation.calibration.sensors.procedure import Bench, Step
from biostation.core.samples import Sample
from biostation.drivers import Driver
from biostation.drivers.chunk import series_length
from biostation.simulators import Simulator
from biostation.workflows.calibrating.simulated_engineer import answer
from biostation.workflows.devices import OpenDevice

READ_S = 0.05
OLDEST_FRAME_S = 0.5  # a slow computer skips frames, so that its hints are about the present


class Engineer(Protocol):
    def ask(self, step: Step) -> None:
        """Show the step, and return when the sensor should be watched."""

    def tell(self, hint: str) -> None: ...


def bench_of(device: OpenDevice, engineer: Engineer) -> Bench:
    if simulator := device.simulator:
        engineer.tell(f"{device.name} is simulated, so a simulated engineer handles it.")
        return SimulatedBench(device.driver, simulator)
    return RealBench(device.driver, engineer)


class RealBench:
    def __init__(self, driver: Driver, engineer: Engineer) -> None:
        self._driver, self._engineer = driver, engineer

    def watch(self, step: Step) -> Iterator[Sample]:
        self._engineer.ask(step)
        self._driver.drop_stale()
        end_s = time.monotonic() + step.seconds
        while (now_s := time.monotonic()) < end_s:
            chunk = self._driver.read(READ_S)
            if chunk and (series_length(chunk.raw) or now_s - chunk.station_time_s[-1] < OLDEST_FRAME_S):
                yield chunk.raw

    def tell(self, hint: str) -> None:
        self._engineer.tell(hint)


class SimulatedBench:
    """Each step is played as fast as the driver takes it."""

    def __init__(self, driver: Driver, simulator: Simulator[Any]) -> None:
        self._driver, self._simulator = driver, simulator
        self._random = np.random.default_rng(simulator.seed)
        simulator.speed = math.inf

    def watch(self, step: Step) -> Iterator[Sample]:
        self._simulator.stop()
        self._driver.drop_stale()
        if (recording := answer(step, self._random)) is None:
            end_s = time.monotonic() + step.seconds
        else:
            end_s = 0
            self._simulator.present(recording)
        while self._simulator.playing or time.monotonic() < end_s:
            if chunk := self._driver.read(READ_S):
                yield chunk.raw
        self._driver.catch_up()
        while (chunk := self._driver.read(0)) is not None:
            yield chunk.raw

    def tell(self, hint: str) -> None:
        """A simulated engineer needs none."""

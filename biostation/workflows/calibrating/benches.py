"""An open device and the engineer who handles it: a person, or a simulated one for a simulated device."""

import math
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, Protocol

import numpy as np

from biostation.calibration.sensors.procedure import Bench, Step
from biostation.core.samples import Sample
from biostation.drivers import Chunk, Driver
from biostation.drivers.chunk import series_length
from biostation.simulators import Simulator
from biostation.workflows.calibrating.simulated_engineer import answer
from biostation.workflows.devices import OpenDevice

READ_S = 0.05
LONGEST_SIMULATED_REST_S = 8  # it passes in real time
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
        return _watched(self._driver, step.seconds)

    def tell(self, hint: str) -> None:
        self._engineer.tell(hint)


class SimulatedBench:
    def __init__(self, driver: Driver, simulator: Simulator[Any]) -> None:
        self._driver, self._simulator = driver, simulator
        self._random = np.random.default_rng(simulator.seed)

    def watch(self, step: Step) -> Iterator[Sample]:
        if recording := answer(step, self._random):
            return (chunk.raw for chunk in played(self._driver, self._simulator, recording))
        return _watched(self._driver, min(step.seconds, LONGEST_SIMULATED_REST_S))

    def tell(self, hint: str) -> None:
        """A simulated engineer needs none."""


def played(driver: Driver, simulator: Simulator[Any], recording: Sample) -> Iterator[Chunk]:
    """What the driver makes of a recording that is played as fast as it takes it."""
    simulator.speed = math.inf
    simulator.stop()
    # Not `drop_stale`: on a busy computer the simulator's clock lags, and the recording's start would pass for stale.
    _sent_so_far(driver)
    simulator.present(recording)
    while simulator.playing:
        if chunk := driver.read(READ_S):
            yield chunk
    yield from _sent_so_far(driver)


def _sent_so_far(driver: Driver) -> list[Chunk]:
    driver.catch_up()
    return list(iter(partial(driver.read, 0), None))


def _watched(driver: Driver, seconds: float) -> Iterator[Sample]:
    driver.drop_stale()
    end_s = time.monotonic() + seconds
    while (now_s := time.monotonic()) < end_s:
        chunk = driver.read(READ_S)
        if chunk and (series_length(chunk.raw) or now_s - chunk.station_time_s[-1] < OLDEST_FRAME_S):
            yield chunk.raw

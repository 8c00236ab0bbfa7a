"""The device under test, and what can be done to it on this bench."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from biostation.core.errors import DeviceError
from biostation.core.progress import Notice
from biostation.core.samples import Sample
from biostation.core.settings.checks import CheckSettings
from biostation.drivers import Chunk, Driver
from biostation.drivers.hosting.setup import Setup
from biostation.edge.modalities import TRAITS
from biostation.simulators import Simulator
from biostation.simulators.hosted import SimulatedSetup
from biostation.workflows.power import Power
from biostation.workflows.simulation.people import sample_for

PATIENCE_S = 30.0  # for a person, and for a device that has been switched on
READ_S = 0.01
RETRY_S = 0.2


class Breach(AssertionError):
    """The driver or the device does not do what it must."""


class CannotTest(Exception):
    """This clause does not apply to the device, or the bench lacks what it takes."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Breach(otherwise)


@dataclass
class Subject:
    name: str
    setup: Setup
    driver: Driver  # each clause opens it afresh
    limits: CheckSettings = field(default_factory=CheckSettings)
    power: Power | None = None
    ask: Notice | None = None  # reaches the person at the bench, if there is one

    @property
    def simulator(self) -> Simulator[Any]:
        if not isinstance(self.setup, SimulatedSetup):
            raise CannotTest("it needs a simulator")
        return self.setup.simulator

    @property
    def streams(self) -> bool:
        """Whether it keeps sending with nobody there."""
        return self.driver.longest_silence_s is not None

    @property
    def needs_person(self) -> bool:
        return not self.streams or self.driver.trait == "gaze"  # a tracker without eyes only shows that it lives

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Inside the block the open device has something to read."""
        if not self.needs_person or (self.setup.simulated and not isinstance(self.setup, SimulatedSetup)):
            yield
        elif self.setup.simulated:
            self.simulator.present(self._sample())
            try:
                yield
            finally:
                self.simulator.stop()
        elif self.ask:
            self.ask(f"Use {self.name} now, until the next line appears.")
            yield
        else:
            raise CannotTest("it needs a person at the device")

    def readings(self, chunks: int) -> list[Chunk]:
        """So many chunks with readings in them, from now on; one is enough from a device that needs a person."""
        wanted = 1 if self.needs_person else chunks
        self.driver.drop_stale()
        with self.in_use():
            return [*filter(len, read_until(self.driver, lambda read: sum(map(bool, read)) >= wanted))]

    @contextmanager
    def unplugged(self) -> Iterator[None]:
        switch = self.switch()
        try:
            switch(False)
            yield
        finally:
            switch(True)

    def switch(self) -> Callable[[bool], None]:
        if isinstance(self.setup, SimulatedSetup):
            return lambda on: self.simulator.restore("unplug") if on else self.simulator.inject("unplug")
        if (power := self.power) is None or self.setup.simulated:
            raise CannotTest("it needs a command that switches the device's power")
        return lambda on: power(self.name, on)

    def open_when_back(self) -> None:
        """Returns when it is open and, if it streams, has been heard."""
        deadline_s = time.monotonic() + max(PATIENCE_S, self.limits.most_recovery_s)
        while True:
            try:
                self.driver.open()
                read_until(self.driver, lambda chunks: chunks or not self.streams)
                return
            except DeviceError:
                self.driver.close()
                if time.monotonic() > deadline_s:
                    raise
            time.sleep(RETRY_S)

    def _sample(self) -> Sample:
        if self.driver.trait not in TRAITS.names():
            raise CannotTest(f"no synthetic person has the trait {self.driver.trait}")
        return sample_for(self.simulator.plays, self.driver.trait)


def read_until(
    driver: Driver, enough: Callable[[list[Chunk]], object], otherwise: str = "No readings came"
) -> list[Chunk]:
    chunks: list[Chunk] = []
    deadline_s = time.monotonic() + PATIENCE_S
    while not enough(chunks):
        require(time.monotonic() < deadline_s, f"{otherwise} within {PATIENCE_S:g} s")
        if (chunk := driver.read(READ_S)) is not None:
            chunks.append(chunk)
    return chunks

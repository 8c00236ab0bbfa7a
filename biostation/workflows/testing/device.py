"""One of a rig's devices, as a test handles it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pytest

from biostation.core.samples import Sample
from biostation.core.settings.simulator import FaultKind, fault_named
from biostation.edge.modalities import TRAITS
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.station.capture import capture
from biostation.edge.station.health import DeviceHealth, DeviceState
from biostation.workflows.power import Power
from biostation.workflows.rig import PROCESS_FAULTS, ServiceDesk

PATIENCE_S = 60.0
CHECK_S = 0.02


class RigDevice:
    """A fault that cannot be given to a real device skips the test, and says so."""

    def __init__(self, name: str, desk: ServiceDesk, power: Power | None) -> None:
        self.name, self._desk, self._power = name, desk, power
        self._switched_off = False

    @property
    def simulated(self) -> bool:
        return self._desk.setup(self.name).simulated

    @property
    def health(self) -> DeviceHealth:
        return self._desk.health()[self.name]

    def capture(self) -> Sample:
        """Ask the person for one sample, as the station would."""
        trait, person = TRAITS[self.health.trait], self._desk.attended_by(Attendant())
        request = Request(trait.name, self.name, trait.prompt)
        with self._desk.using(self.name) as driver:
            try:
                return capture(
                    driver, trait, on_ready=lambda: person.ask(request), finished=lambda: person.finished(request)
                )
            finally:
                person.thank(request)

    def inject(self, fault: str, size: float | None = None, *, for_s: float | None = None) -> None:
        """One of the sixteen faults, or "hang" or "kill" for the device's process."""
        if fault in PROCESS_FAULTS or self._desk.player(self.name):
            self._desk.inject(self.name, fault, size, for_s=for_s)
        elif fault_named(fault, size) is not FaultKind.UNPLUG or for_s or self.simulated:
            pytest.skip(f"{self.name} needs a simulator for this {fault}")
        elif self._power is None:
            pytest.skip(f"{self.name} cannot be unplugged without --rig-power")
        else:
            self._switched_off = True
            self._power(self.name, False)

    def restore(self) -> None:
        """End every fault. The end of a test does so too."""
        if self._switched_off and self._power:
            self._power(self.name, True)
            self._switched_off = False
        self._desk.restore(self.name)

    @contextmanager
    def unplugged(self) -> Iterator[None]:
        """Inside the block the station knows that the device is gone. After it, the device works again."""
        self.inject("unplug")
        try:
            self.wait_until(lambda health: health.state is not DeviceState.READY)
            yield
        finally:
            self.restore()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.wait_until(lambda health: health.state is DeviceState.READY)

    def wait_until(self, condition: Callable[[DeviceHealth], object], timeout_s: float = PATIENCE_S) -> DeviceHealth:
        deadline_s = time.monotonic() + timeout_s
        while not condition(health := self.health):
            if time.monotonic() > deadline_s:
                pytest.fail(f"After {timeout_s:g} s, {self.name} is {health.state}. {health.cause or ''}")
            time.sleep(CHECK_S)
        return health

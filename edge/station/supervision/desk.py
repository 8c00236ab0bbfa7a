"""The desk of a station that nobody watches."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Self

from biostation.core.config import Device
from biostation.core.errors import InputError
from biostation.core.samples import Sample
from biostation.drivers import Driver, make_driver
from biostation.drivers.hosting.setup import Setup
from biostation.drivers.links.bluetooth import BluetoothSettings
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.station.desk import Desk
from biostation.edge.station.health import DeviceHealth
from biostation.edge.station.supervision.audience import Tap
from biostation.edge.station.supervision.condition import Condition
from biostation.edge.station.supervision.launcher import Launcher
from biostation.edge.station.supervision.stand_ins import SlotUnitStandIn, StandIn
from biostation.edge.station.supervision.supervisor import Supervisor


class SupervisedDesk(Desk):
    """Inside its one `with` block, each device is kept open in a process of its own. Any thread may use it."""

    def __init__(self, devices: Mapping[str, Device]) -> None:
        self._stand_ins: dict[str, StandIn] = {}
        super().__init__(self._stand_ins)
        self._supervisors: dict[str, Supervisor] = {}
        self._launcher: Launcher | None = None
        for name, device in devices.items():
            setup = Setup(device.driver, device.model_extra or {})
            try:
                self._add(name, setup, make_driver(setup.driver, setup.settings))
            except InputError as error:
                raise InputError(f"Device {name}: {error.cause}", error.remedy) from None
        self._refuse_shared_addresses()

    def __enter__(self) -> Self:
        self._launcher = Launcher(module for each in self._supervisors.values() for module in each.setup.modules())
        for supervisor in self._supervisors.values():
            supervisor.start(self._launcher)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def health(self) -> dict[str, DeviceHealth]:
        return {name: supervisor.condition.health for name, supervisor in self._supervisors.items()}

    def wait_until_settled(self, timeout_s: float) -> bool:
        """Whether, in that time, every device has come to be ready, asleep or faulty."""
        deadline_s = time.monotonic() + timeout_s
        return all(each.condition.settled.wait(deadline_s - time.monotonic()) for each in self._supervisors.values())

    def open(self, device: str) -> Driver:
        """Raises the device's DeviceError at once, unless it is ready."""
        self._supervisor(device).condition.require_ready()
        return self.drivers[device]

    @contextmanager
    def using(self, device: str) -> Iterator[Driver]:
        with closing(self.open(device)) as driver:
            yield driver

    @contextmanager
    def tap(self, device: str, listener: Callable[[Sample], None]) -> Iterator[None]:
        """Inside the block, `listener` gets each new piece or frame whenever the device works, on another thread."""
        supervisor = self._supervisor(device)
        with ExitStack() as resources:
            tap = resources.enter_context(closing(Tap(device, listener)))
            supervisor.admit(tap)
            resources.callback(supervisor.dismiss, tap)
            yield

    def interrupt(self) -> None:
        """Every question that now waits at a slot unit raises TryAgain."""
        for stand_in in self._stand_ins.values():
            if isinstance(stand_in, SlotUnitStandIn):
                stand_in.interrupt()

    def close(self) -> None:
        for supervisor in self._supervisors.values():
            supervisor.stop()
        for supervisor in self._supervisors.values():
            supervisor.wait_until_stopped()
        if self._launcher:
            self._launcher.close()

    def _add(self, name: str, setup: Setup, twin: Driver) -> None:
        supervisor = self._supervisors[name] = Supervisor(setup, Condition(name, setup.driver, twin))
        self._stand_ins[name] = (SlotUnitStandIn if isinstance(twin, SlotUnit) else StandIn)(twin, supervisor)

    def _refuse_shared_addresses(self) -> None:
        """Each would take the other's link for a leftover one, and end it."""
        owners: dict[str, str] = {}
        for name, driver in self.drivers.items():
            if isinstance(driver.settings, BluetoothSettings):
                owner = owners.setdefault(driver.settings.address.upper(), name)
                if owner != name:
                    raise InputError(f"Device {name}: {owner} has the same address", "Give each device its own.")

    def _supervisor(self, device: str) -> Supervisor:
        if device not in self._supervisors:
            raise InputError(f"There is no device called {device!r}", f"Use one of: {', '.join(self._supervisors)}.")
        return self._supervisors[device]

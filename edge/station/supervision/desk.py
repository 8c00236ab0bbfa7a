"""The desk of a station that nobody watches."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Self

from biostation.core.errors import BiostationError, DeviceError, Fault, InputError
from biostation.core.samples import Sample
from biostation.drivers import Driver
from biostation.drivers.hosting.setup import Setup
from biostation.drivers.links.bluetooth import BluetoothSettings
from biostation.edge.station.desk import Desk
from biostation.edge.station.health import DeviceHealth
from biostation.edge.station.supervision.audience import Member, Tap
from biostation.edge.station.supervision.condition import Condition, Lent
from biostation.edge.station.supervision.launcher import Launcher
from biostation.edge.station.supervision.stand_ins import SlotUnitStandIn, StandIn, stand_in_for
from biostation.edge.station.supervision.supervisor import Supervisor
from biostation.edge.verifier.decision import Origin

log = logging.getLogger(__name__)


class SupervisedDesk(Desk):
    """Inside its one `with` block, each device is kept open in a process of its own. Any thread may use it."""

    def __init__(self, setups: Mapping[str, Setup]) -> None:
        self._stand_ins: dict[str, StandIn] = {}
        super().__init__(self._stand_ins)
        self._supervisors: dict[str, Supervisor] = {}
        self._lent: set[str] = set()
        self._launcher: Launcher | None = None
        for name, setup in setups.items():
            twin = setup.twin()
            self._supervisors[name] = Supervisor(setup, Condition(name, setup.driver, twin))
            self._stand_ins[name] = stand_in_for(twin, self._supervisors[name])
        _refuse_shared_addresses(self.drivers)

    def __enter__(self) -> Self:
        self._launcher = Launcher(module for each in self._supervisors.values() for module in each.setup.modules())
        for name, supervisor in self._supervisors.items():
            if name not in self._lent:
                supervisor.start(self._launcher)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def health(self) -> dict[str, DeviceHealth]:
        return {name: supervisor.condition.health for name, supervisor in self._supervisors.items()}

    def condition(self, device: str) -> Condition:
        return self._supervisor(device).condition

    def origin_of(self, device: str) -> Origin:
        return Origin.SIMULATED if self._supervisor(device).setup.simulated else super().origin_of(device)

    def lend(self, device: str, borrower: str) -> None:
        """Returns when the device is closed and its process has gone."""
        supervisor = self._supervisor(device)
        lent = Lent.to(borrower, device)
        self._lent.add(device)
        supervisor.stop(lent)
        supervisor.wait_until_stopped()
        supervisor.condition.fails(lent)

    def take_back(self, device: str, setup_now: Callable[[], Setup]) -> None:
        """If its settings have become unusable it stays closed: the old ones may name a sensor that was replaced."""
        supervisor = self._supervisor(device)
        self._lent.discard(device)
        log.info("The loan of %s has ended", device)
        try:
            twin = (setup := setup_now()).twin()
            _refuse_shared_addresses({**self.drivers, device: twin})
        except BiostationError as error:
            remedy = f"{error.remedy} Then restart the service."
            supervisor.condition.fails(DeviceError(Fault.PROTOCOL, error.cause, remedy))
            return
        supervisor.setup, supervisor.condition = setup, Condition(device, setup.driver, twin)
        self._stand_ins[device] = stand_in_for(twin, supervisor)
        if self._launcher:
            supervisor.start(self._launcher)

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
        with closing(Tap(device, listener)) as tap, self.overheard(device, tap):
            yield

    @contextmanager
    def overheard(self, device: str, member: Member) -> Iterator[None]:
        """Inside the block, `member` gets every chunk."""
        supervisor = self._supervisor(device)
        supervisor.admit(member)
        try:
            yield
        finally:
            supervisor.dismiss(member)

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

    def _supervisor(self, device: str) -> Supervisor:
        if device not in self._supervisors:
            raise InputError(f"There is no device called {device!r}", f"Use one of: {', '.join(self._supervisors)}.")
        return self._supervisors[device]


def _refuse_shared_addresses(drivers: Mapping[str, Driver]) -> None:
    """Each would take the other's link for a leftover one, and end it."""
    owners: dict[str, str] = {}
    for name, driver in drivers.items():
        if isinstance(driver.settings, BluetoothSettings):
            owner = owners.setdefault(driver.settings.address.upper(), name)
            if owner != name:
                raise InputError(f"Device {name}: {owner} has the same address", "Give each device its own.")

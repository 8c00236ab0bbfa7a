"""A supervised desk whose devices are simulated, with faults to order."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from biostation.core.errors import DeviceError, InputError
from biostation.core.samples import Sample
from biostation.drivers import DRIVERS, Driver, make_driver
from biostation.drivers.hosting.channel import Target
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.station.supervision.supervisor import Supervisor
from biostation.edge.verifier.decision import Origin
from biostation.simulators import SIMULATORS
from biostation.simulators.hosted import LASTING_FAULTS, SimulatedSetup
from biostation.workflows.simulated_desk import SimulatedPerson

FAULTS = (*LASTING_FAULTS, "garbage", "hang", "kill")
ORDER_DEADLINE_S = 1.0  # a process that hangs obeys later, or its successor does


@dataclass(frozen=True)
class Usage:
    """Of the device processes that run now and their fork server, since each began."""

    cpu_s: float  # without the simulators' threads
    simulator_cpu_s: float
    pss_bytes: int  # with the simulators' memory, which cannot be told apart


class Rig(SupervisedDesk):
    """There is one device for each of `drivers`, named after it, whose process also runs its simulator.

    Cameras run at 6 Hz, to spare the computer, unless `frame_rate_hz` asks for a real one's 30.
    """

    origin = Origin.SIMULATED

    def __init__(self, drivers: Sequence[str], speed: float = 1.0, *, frame_rate_hz: int | None = None) -> None:
        super().__init__({})
        if not speed > 0:
            raise InputError(f"A rig cannot play at speed {speed}", "Give a speed above 0; 1 is real time.")
        twins = {name: _unopened(name) for name in drivers}
        self._folder = Path(tempfile.mkdtemp(prefix="biostation-"))
        self._devices: dict[str, _RiggedDevice] = {}
        for name, twin in twins.items():
            setup = SimulatedSetup(name, folder=self._folder, speed=speed, frame_rate_hz=frame_rate_hz)
            self._add(name, setup, twin)
            self._devices[name] = _RiggedDevice(self._supervisor(name), setup)

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def person(self, give: Callable[[Request], Sample]) -> Attendant:
        """Someone who answers each request with the recording that `give` returns."""
        return SimulatedPerson(self._devices, give)

    def present(self, device: str, sample: Sample) -> None:
        """Begin to play a recording, after any that is still playing."""
        self._device(device).present(sample)

    def inject(self, device: str, fault: str) -> None:
        """An "unplug" or a "stall" lasts until `restore`. "garbage", "hang" and "kill" strike once."""
        if fault not in FAULTS:
            raise InputError(f"There is no fault called {fault!r}", f"Use one of: {', '.join(FAULTS)}.")
        self._device(device).inject(fault)

    def restore(self, device: str) -> None:
        self._device(device).restore()

    def usage(self) -> Usage:
        cpu_s, pss_bytes = 0.0, 0
        simulator_cpu_s = sum(device.order("simulator_cpu_s") or 0.0 for device in self._devices.values())
        if self._launcher and (server := self._launcher.server):
            parent = psutil.Process(server.pid)
            for process in (parent, *parent.children()):
                with suppress(psutil.NoSuchProcess):
                    cpu_s += sum(process.cpu_times()[:2])
                    pss_bytes += process.memory_full_info().pss
        return Usage(cpu_s - simulator_cpu_s, simulator_cpu_s, pss_bytes)

    def _device(self, device: str) -> "_RiggedDevice":
        return self._devices[self._supervisor(device).setup.driver]


class _RiggedDevice:
    """The remote control of one simulator."""

    def __init__(self, supervisor: Supervisor, setup: SimulatedSetup) -> None:
        self._supervisor, self._setup = supervisor, setup
        self._played: Future[Any] | None = None

    def present(self, sample: Sample) -> None:
        process = self._supervisor.ready_process()
        process.call(Target.SETUP, "present", sample).result()
        self._played = process.call(Target.SETUP, "wait")

    @property
    def playing(self) -> bool:
        """A recording that a fault has cut off never ends: the capture must meet the fault."""
        if not (self._played and self._played.done()):
            return self._played is not None
        return bool(self._played.exception()) or any(self._setup.mark(fault).exists() for fault in LASTING_FAULTS)

    def stop(self) -> None:
        self.order("stop")

    def inject(self, fault: str) -> None:
        if fault in LASTING_FAULTS:
            self._setup.mark(fault).touch()
            self.order("follow_marks")
        elif fault == "garbage":
            self.order("garble")
        else:
            self._signal(psutil.Process.suspend if fault == "hang" else psutil.Process.kill)

    def restore(self) -> None:
        for fault in LASTING_FAULTS:
            self._setup.mark(fault).unlink(missing_ok=True)
        self._signal(psutil.Process.resume)
        self.order("restore")

    def order(self, method: str) -> Any:
        """None if no process answers."""
        with suppress(DeviceError, TimeoutError):
            if process := self._supervisor.process:
                return process.call(Target.SETUP, method).result(ORDER_DEADLINE_S)
        return None

    def _signal(self, send: Callable[[psutil.Process], None]) -> None:
        with suppress(psutil.NoSuchProcess):
            if process := self._supervisor.process:
                send(process.system)


def _unopened(name: str) -> Driver:
    """Only a slot unit's stand-in needs settings, and only its simulator knows them."""
    driver = DRIVERS[name]
    if not issubclass(driver, SlotUnit):
        return driver(driver.Settings.model_construct())
    with SIMULATORS[name]() as simulator:
        return make_driver(name, simulator.settings)

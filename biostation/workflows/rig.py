"""Supervised desks with simulators in their devices' processes, and faults to order."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import psutil

from biostation.core.config import Device
from biostation.core.errors import DeviceError, InputError
from biostation.core.samples import Sample
from biostation.core.settings.simulator import SimulatorSettings
from biostation.core.validation import validated
from biostation.drivers.hosting.channel import Target
from biostation.drivers.hosting.setup import Setup
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.station.supervision.supervisor import Supervisor
from biostation.simulators.hosted import SimulatedSetup
from biostation.simulators.stage import Stage
from biostation.workflows.devices import setups_of
from biostation.workflows.home_desk import StagedDesk
from biostation.workflows.simulation.control import Simulation

PROCESS_FAULTS = {"hang": psutil.Process.suspend, "kill": psutil.Process.kill}
ORDER_DEADLINE_S = 1.0  # a process that hangs obeys later, or its successor does


@dataclass(frozen=True)
class Usage:
    """Of the device processes that run now and their fork server, since each began."""

    cpu_s: float  # without the simulators' threads
    simulator_cpu_s: float
    pss_bytes: int  # with the simulators' memory, which cannot be told apart


class ServiceDesk(StagedDesk, SupervisedDesk):
    """A home's devices, each in a process of its own."""

    def __init__(self, home: Path) -> None:
        super().__init__(setups_of(home))
        self.stage = Stage(home)
        self._players = {name: _HostedPlayer(self._supervisor(name)) for name in self.drivers}

    def setup(self, device: str) -> Setup:
        return self._supervisor(device).setup

    def player(self, device: str) -> "_HostedPlayer | None":
        return self._players[device] if isinstance(self.setup(device), SimulatedSetup) else None

    def present(self, device: str, sample: Sample) -> None:
        """Begin to play a recording, after any that is still playing."""
        self._simulated(device).present(sample)

    def inject(self, device: str, fault: str, size: float | None = None, *, for_s: float | None = None) -> None:
        """It needs a running simulation, except for "hang" and "kill", which strike any device's process."""
        if fault in PROCESS_FAULTS:
            if size is not None or for_s is not None:
                raise InputError(f"The fault {fault} takes no size and no duration", "End it with `restore`.")
            self._signal(device, PROCESS_FAULTS[fault])
        else:
            Simulation(self.stage.home).inject(device, fault, size, for_s=for_s)
            self._simulated(device).order("follow")

    def restore(self, device: str) -> None:
        self._signal(device, psutil.Process.resume)
        if player := self.player(device):
            Simulation(self.stage.home).restore(device)
            player.order("follow")

    def usage(self) -> Usage:
        cpu_s, pss_bytes = 0.0, 0
        players = filter(None, map(self.player, self.drivers))
        simulator_cpu_s = sum(player.order("simulator_cpu_s") or 0.0 for player in players)
        if self._launcher and (server := self._launcher.server):
            parent = psutil.Process(server.pid)
            for process in (parent, *parent.children()):
                with suppress(psutil.NoSuchProcess):
                    cpu_s += sum(process.cpu_times()[:2])
                    pss_bytes += process.memory_full_info().pss
        return Usage(cpu_s - simulator_cpu_s, simulator_cpu_s, pss_bytes)

    def _simulated(self, device: str) -> "_HostedPlayer":
        if (player := self.player(device)) is None:
            raise InputError(f"{device} has no simulator", "Give it the table `simulator` in station.toml.")
        return player

    def _signal(self, device: str, send: Callable[[psutil.Process], None]) -> None:
        with suppress(psutil.NoSuchProcess):
            if process := self._supervisor(device).process:
                send(process.system)


class Rig(ServiceDesk):
    """Without a home: one simulated device for each of `drivers`, named after it.

    Cameras run at 6 Hz, to spare the computer, unless `frame_rate_hz` asks for a real one's 30.
    """

    def __init__(self, drivers: Sequence[str], speed: float = 1.0, *, frame_rate_hz: int | None = None) -> None:
        wishes = {"speed": speed, "frame_rate_hz": frame_rate_hz}
        simulator = validated(SimulatorSettings, wishes, "The rig")
        devices = {name: Device(driver=name, simulator=simulator) for name in drivers}
        with ExitStack() as resources:
            folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="biostation-")))
            resources.enter_context(Stage(folder).begun(devices=devices))
            super().__init__(folder)
            self._resources = resources.pop_all()

    def close(self) -> None:
        with self._resources:
            super().close()


class _HostedPlayer:
    """The remote control of the simulator in a device's process."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._played: Future[Any] | None = None

    def present(self, sample: Sample) -> None:
        process = self._supervisor.ready_process()
        process.call(Target.SETUP, "present", sample).result()
        self._played = process.call(Target.SETUP, "wait")

    @property
    def playing(self) -> bool:
        if not (self._played and self._played.done()):
            return self._played is not None
        return bool(self._played.exception()) or cast(SimulatedSetup, self._supervisor.setup).cut_off

    def stop(self) -> None:
        self.order("stop")
        self._played = None

    def order(self, method: str) -> Any:
        """None if no process answers."""
        with suppress(DeviceError, TimeoutError):
            if process := self._supervisor.process:
                return process.call(Target.SETUP, method).result(ORDER_DEADLINE_S)
        return None

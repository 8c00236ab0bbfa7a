"""A station for one test."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from biostation.core.clock import wall_time_from
from biostation.core.errors import Fault, InputError
from biostation.drivers.corrections.store import SENSORS_NAME
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.health import DeviceState
from biostation.edge.station.loans import borrowed
from biostation.simulators.recordings import Recorder
from biostation.simulators.stage import Stage
from biostation.workflows.devices import configured
from biostation.workflows.rig import ServiceDesk
from biostation.workflows.simulation.control import Simulation
from biostation.workflows.station import Station
from biostation.workflows.testing.bench import Bench, Missing, matching
from biostation.workflows.testing.clock import RigClock
from biostation.workflows.testing.device import PATIENCE_S, RigDevice
from biostation.workflows.testing.prompter import Prompter
from biostation.workflows.testing.snapshot import lay_home


class BenchDesk(ServiceDesk):
    def __init__(self, home: Path, bench: Bench) -> None:
        super().__init__(home)
        self._bench = bench

    def attended_by(self, attendant: Attendant) -> Attendant:
        silent = type(attendant) is Attendant
        return super().attended_by(self._bench.attendant if silent and self._bench.home else attendant)


@dataclass(frozen=True)
class StationRig:
    station: Station
    desk: BenchDesk
    devices: Mapping[str, RigDevice]
    clock: RigClock
    bench: Bench

    @property
    def home(self) -> Path:
        return self.station.home.folder

    @property
    def on_bench(self) -> bool:
        return self.bench.home is not None

    @property
    def simulation(self) -> Simulation:
        """For fault scripts, and to play a sample of your own."""
        return Simulation(self.home)

    def device(self, want: str) -> RigDevice:
        """By its name, its driver or its trait."""
        if (name := matching(want, configured(self.home))) is None:
            raise InputError(f"The rig has no device for {want!r}", f"Mark the test with devices({want!r}).")
        return self.devices[name]

    def present(self, person: int | None) -> None:
        """This person, counted from 1, is at the desk from now on. On the bench, they are called for."""
        self.simulation.present(person)
        if self.on_bench and isinstance(self.bench.attendant, Prompter):
            self.bench.attendant.tell(f"Person {person}, to the desk." if person else "Everybody leave the desk.")

    def recorded(self, path: Path, *, encrypt: bool) -> Recorder:
        drivers = {name: (self.desk.setup(name).driver, self.desk.drivers[name]) for name in self.devices}
        return Recorder(path, drivers, encrypt=encrypt, config=self.station.home.config)


@contextmanager
def rig_in(
    scratch: Path, bench: Bench, wanted: Sequence[str], snapshot: Path | None, settings: Mapping[str, object]
) -> Iterator[StationRig]:
    """Of a bench's home it takes the devices and their corrections, and never the vault."""
    home, chosen, clock = scratch / "home", bench.devices(wanted), RigClock()
    lay_home(home, snapshot, settings)
    with ExitStack() as parts:
        if bench.home:
            _take_corrections(bench.home, home)
            for name in chosen:
                parts.enter_context(borrowed(bench.home, name, "a test rig"))
        source = bench.source and bench.source.resolve()
        parts.enter_context(Stage(home).begun(devices=chosen, seed=bench.seed, source=source))
        if source:
            Simulation(home).present(1)  # a mistake in it is found now, and not in the test's first capture
        parts.enter_context(wall_time_from(clock.now))
        station = parts.enter_context(Station(home))
        station.desk = desk = BenchDesk(home, bench).__enter__()  # the station closes it
        devices = {name: RigDevice(name, desk, bench.power) for name in chosen}
        for device in devices.values():
            parts.callback(device.restore)
        _require_ready(desk)
        yield StationRig(station, desk, devices, clock, bench)


def _take_corrections(bench: Path, home: Path) -> None:
    if (bench / SENSORS_NAME).is_dir():
        shutil.copytree(bench / SENSORS_NAME, home / SENSORS_NAME, dirs_exist_ok=True)


def _require_ready(desk: BenchDesk) -> None:
    desk.wait_until_settled(PATIENCE_S)
    for name, health in desk.health().items():
        if health.state is not DeviceState.READY:
            cause = f"The device {name} is {health.state}: {health.cause}"
            raise Missing(health.fault or Fault.ABSENT, cause, health.remedy or "Unplug it and plug it in again.")

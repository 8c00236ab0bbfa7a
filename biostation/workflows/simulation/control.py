"""Begins a simulation in a home, and steers it from any process."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from biostation.core.config import Device
from biostation.core.errors import InputError
from biostation.core.samples import Sample
from biostation.core.settings.simulator import MOST_FAULT_STEPS, FaultKind, FaultStep, SimulatorSettings
from biostation.core.validation import Strict, validated
from biostation.drivers import DRIVERS
from biostation.edge.station.attendant import Request
from biostation.edge.verifier.home import Home, config_of, home_folder
from biostation.simulators import SIMULATORS
from biostation.simulators.cues import put_cue
from biostation.simulators.faults.script import FaultScript, end_s, in_force
from biostation.simulators.stage import Scene, Stage
from biostation.workflows.devices import configured, named, setup_of

USUAL_DRIVERS = ("neo-pen", "microphone", "mr100", "colour-camera", "realsense", "gazepoint", "palmsecure", "r503")


class DeviceStatus(Strict):
    driver: str
    faults: list[FaultKind]  # of those that were ordered, the ones in force
    to_come: int


class Status(Strict):
    home: Path
    people: str  # where they come from
    person: int | None
    devices: dict[str, DeviceStatus]


class Simulation:
    """The remote control of the simulation that runs in a home. A device obeys within a tenth of a second."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self.home = home_folder(home)
        self._stage = Stage(self.home)

    @property
    def scene(self) -> Scene:
        return self._stage.running_scene()

    @property
    def devices(self) -> dict[str, Device]:
        """Those that are simulated."""
        return {name: device for name, device in configured(self.home).items() if device.simulator}

    def present(self, person: int | None) -> None:
        """This person, counted from 1, answers the station's requests from now on. None leaves the desk empty."""
        from biostation.workflows.simulation.people import cast_of  # slow to import

        people = len(cast_of(self.scene))
        if person is not None and person not in range(1, people + 1):
            raise InputError(f"There is no person {person!r}", f"Give a number from 1 to {people}.")
        self._stage.change(person=person and int(person))

    def perform(self) -> None:
        """Whoever is at the desk uses every simulated device once, without being asked."""
        from biostation.workflows.simulation.people import next_sample  # slow to import

        for name, device in self.devices.items():
            if device.simulator and not device.simulator.recording:
                request = Request(DRIVERS[device.driver].trait, name, prompt="")
                if (sample := next_sample(self._stage, SIMULATORS[device.driver].plays, request)) is not None:
                    self.play(name, sample)

    def play(self, device: str, sample: Sample) -> None:
        """The device plays this at once, or as soon as a station opens it."""
        self._stage.running_scene()
        SIMULATORS[self._simulated(device).driver].require_playable(sample)
        put_cue(self._stage.cues, device, sample)

    def status(self) -> Status:
        scene, now_s, devices = self.scene, time.monotonic(), {}
        for name, device in self.devices.items():
            steps = scene.faults.get(name, [])
            to_come = sum(step.at_s > now_s for step in steps)
            devices[name] = DeviceStatus(driver=device.driver, faults=list(in_force(steps, now_s)), to_come=to_come)
        people = str(scene.source or f"the synthetic people of seed {scene.seed}")
        return Status(home=self.home, people=people, person=scene.person, devices=devices)

    def inject(self, device: str, fault: str, size: float | None = None, *, for_s: float | None = None) -> None:
        self.run(FaultScript().add(device, fault, size, for_s=for_s))

    def run(self, script: FaultScript | str | os.PathLike[str]) -> None:
        """Returns at once. Nothing is begun unless every step is possible."""
        script = script if isinstance(script, FaultScript) else FaultScript.read(script)
        for device, fault in dict.fromkeys((step.device, step.fault) for step in script.faults):
            SIMULATORS[self._simulated(device).driver].require_possible(fault, device)
        with self._stage.editing_faults() as (faults, now_s):
            for step in script.faults:
                steps = faults[step.device] = [each for each in faults.get(step.device, []) if end_s(each) > now_s]
                steps.append(FaultStep(fault=step.fault, size=step.size, at_s=now_s + step.at_s, for_s=step.for_s))
                if len(steps) > MOST_FAULT_STEPS:
                    raise InputError(f"{step.device} has over {MOST_FAULT_STEPS} faults on order", "Restore it first.")

    def restore(self, device: str | None = None) -> None:
        """End the faults that were ordered for one device or for all, and those still to come."""
        names = [device] if device and self._simulated(device) else list(self.devices)
        with self._stage.editing_faults() as (faults, _):
            for name in names:
                faults.pop(name, None)

    def _simulated(self, name: str) -> Device:
        device = named(configured(self.home), name)
        if device.simulator is None or device.simulator.recording:
            kind = "an exact replay" if device.simulator else "a real device"
            raise InputError(f"{name} is {kind}", "Faults go into simulators only.")
        return device


@contextmanager
def simulating(
    home: str | os.PathLike[str] | None = None,
    devices: Sequence[str] = (),
    *,
    source: str | os.PathLike[str] | None = None,
    speed: float | None = None,
    seed: int | None = None,
    loop: bool = False,
    exact: bool = False,
) -> Iterator[Simulation]:
    """A station that starts inside the block meets simulators. station.toml stays as it is.

    `devices` are names from station.toml, or else drivers; the others stay as they are. With none, it is those of the
    recording, or all of station.toml, or the usual desk. `source` is a data folder or a recording, which `exact`
    replays byte for byte.
    """
    folder, path = home_folder(home), Path(source).expanduser().resolve() if source else None
    with Home.open(folder).vault as vault:
        if vault.live:
            raise InputError(f"{folder} is a live home, which takes no simulators", "Name a test home with --home.")
    recorded = _recorded_drivers(path) if path and not path.is_dir() else {}
    if exact and not recorded:
        raise InputError("Only a recording can be replayed exactly", "Name one with --recording.")
    wishes = {"speed": speed, "seed": seed, "loop": loop, "recording": path if exact else None}
    served = _served(config_of(folder).devices, recorded, devices, wishes)
    with Stage(folder).begun(devices=served, seed=seed or 0, source=path, loop=loop):
        simulation = Simulation(folder)
        simulation.present(1)  # which reads the source
        for name in served:
            setup_of(folder, name)
        yield simulation


def _recorded_drivers(path: Path) -> dict[str, str]:
    from biostation.simulators.recordings import Recording  # slow to import

    usual = {DRIVERS[driver].trait: driver for driver in USUAL_DRIVERS}  # for what was imported from files
    return {name: device.driver or usual[device.trait] for name, device in Recording(path).devices.items()}


def _served(
    listed: Mapping[str, Device], recorded: Mapping[str, str], names: Sequence[str], wishes: Mapping[str, object]
) -> dict[str, Device]:
    known = {name: Device(driver=name) for name in DRIVERS.names()} | dict(listed)
    known |= {name: Device(driver=driver) for name, driver in recorded.items() if name not in listed}
    served = {}
    for name in names or recorded or listed or USUAL_DRIVERS:
        device = named(known, name)
        if recorded.get(name, device.driver) != device.driver:
            cause = f"{name} was recorded with the driver {recorded[name]}, and station.toml gives it {device.driver}"
            raise InputError(cause, "Use another home.")
        own = device.simulator.model_dump() if device.simulator else {}
        wished = {key: value for key, value in wishes.items() if value is not None}
        simulator = validated(SimulatorSettings, own | wished, "The simulation")
        served[name] = Device(driver=device.driver, label=device.label, simulator=simulator)
    return served

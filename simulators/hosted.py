"""A simulator beside its driver, in whichever process opens the device."""

import json
import logging
import threading
import time
from collections import UserDict
from contextlib import ExitStack
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil

from biostation.core.errors import BiostationError
from biostation.core.samples import Sample
from biostation.core.settings.simulator import FaultKind, SimulatorSettings
from biostation.core.storage import write_atomically
from biostation.drivers import Driver, make_driver
from biostation.drivers.hosting.setup import Setup
from biostation.simulators import SIMULATORS, Simulator
from biostation.simulators.cues import take_cues
from biostation.simulators.faults import Faults
from biostation.simulators.faults.script import in_force
from biostation.simulators.stage import Stage
from biostation.simulators.xg import XgVeinUnitSimulator

LONGEST_RECORDING_S = 3600.0
FOLLOW_EVERY_S = 0.1

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class SimulatedSetup(Setup):
    """Its faults are those of its settings, timed from now, and those that a running simulation orders."""

    simulated = True

    name: str
    stage: Stage
    simulation: SimulatorSettings
    served: bool = False  # by a running simulation, which takes the device with it when it ends
    began_s: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self._simulator: Simulator[Any] | None = None
        self._switched_on: ExitStack | None = None
        self._followed: Faults = {}
        self._changing = threading.RLock()

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def modules(self) -> list[str]:
        return [*super().modules(), __name__, SIMULATORS[self.driver].__module__]

    @property
    def simulator(self) -> Simulator[Any]:
        """This process's own."""
        if self._simulator is None:
            simulator = SIMULATORS[self.driver]()
            simulator.configure(self.simulation)
            for step in self.simulation.faults:
                simulator.require_possible(step.fault)
            if isinstance(simulator, XgVeinUnitSimulator):
                simulator.slots = _SavedSlots(self.stage.folder / f"{quote(self.name, safe='')}.slots")
            self._simulator = simulator
        return self._simulator

    def twin(self) -> Driver:
        return make_driver(self.driver, self.simulator.settings, label=self.label, corrections=self.corrections)

    def make_driver(self) -> Driver:
        self.switch_on()
        return self.twin()

    def switch_on(self) -> None:
        with self._changing, ExitStack() as resources:
            self.follow()
            if self._switched_on is None:
                resources.enter_context(self.simulator)
                resources.callback((ended := threading.Event()).set)
                threading.Thread(target=self._keep_following, args=(ended,), name="simulation", daemon=True).start()
                self._switched_on = resources.pop_all()

    def close(self) -> None:
        with self._changing:
            if self._switched_on:
                self._switched_on.close()
            self._switched_on = None

    def faults_due(self) -> Faults:
        now_s, scene = time.monotonic(), self.stage.scene()
        if self.served and not (scene and self.name in scene.devices):
            return {FaultKind.UNPLUG: None}
        ordered = in_force(scene.faults.get(self.name, []), now_s) if scene else {}
        return {**in_force(self.simulation.faults, now_s - self.began_s), **ordered}

    def follow(self) -> None:
        """Only changes are passed on, so a fault that was given to the simulator itself stays."""
        with self._changing:
            before, self._followed = self._followed, self.faults_due()
            for fault, size in self._followed.items() - before.items():
                self.simulator.inject(fault, size)
            for fault in before.keys() - self._followed.keys():
                self.simulator.restore(fault)

    def present(self, sample: Sample) -> None:
        self.simulator.present(sample)

    @property
    def playing(self) -> bool:
        return self.simulator.playing or self.cut_off

    @property
    def cut_off(self) -> bool:
        """A recording that a fault has cut off never ends: the capture must meet the fault."""
        return not {FaultKind.UNPLUG, FaultKind.STALL}.isdisjoint(self.faults_due())

    def wait(self) -> None:
        self.simulator.wait(LONGEST_RECORDING_S)

    def stop(self) -> None:
        self.simulator.stop()

    def simulator_cpu_s(self) -> float:
        ours = {thread.native_id for thread in threading.enumerate() if "simulat" in thread.name.lower()}
        return sum(each.user_time + each.system_time for each in psutil.Process().threads() if each.id in ours)

    def _keep_following(self, ended: threading.Event) -> None:
        while not ended.wait(FOLLOW_EVERY_S):
            try:
                self.follow()
                for sample in take_cues(self.stage.cues, self.name):
                    self.present(sample)
            except (BiostationError, OSError) as error:
                log.warning("The simulator of %s cannot obey: %s", self.name, error)


class _SavedSlots(UserDict[int, int]):
    """A unit's memory outlives the process, and another process may have written to it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @property
    def data(self) -> dict[int, int]:  # type: ignore[override]
        return dict(json.loads(self._path.read_bytes())["slots"]) if self._path.exists() else {}

    def __setitem__(self, slot: int, finger: int) -> None:
        self._save({**self.data, slot: finger})

    def __delitem__(self, slot: int) -> None:
        self._save({each: finger for each, finger in self.data.items() if each != slot})

    def _save(self, slots: dict[int, int]) -> None:
        write_atomically(self._path, json.dumps({"format": 1, "slots": list(slots.items())}).encode())

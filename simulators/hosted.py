"""A simulator inside a device's own process. What must outlive that process is kept in a folder."""

import json
import tempfile
import threading
from collections import UserDict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from biostation.core.samples import Sample
from biostation.drivers import Driver, make_driver
from biostation.drivers.hosting.setup import Setup
from biostation.simulators import SIMULATORS, Simulator
from biostation.simulators.frames import FrameSimulator
from biostation.simulators.xg import XgVeinUnitSimulator

LASTING_FAULTS = ("unplug", "stall")
GARBLED_PACKETS = 10
LONGEST_RECORDING_S = 3600.0

_plugging = threading.Lock()  # a process hosts one device


@dataclass(kw_only=True)
class SimulatedSetup(Setup):
    """The station's copy only marks faults. The process's copy makes the simulator, and follows the marks."""

    folder: Path
    speed: float
    frame_rate_hz: int | None

    def modules(self) -> list[str]:
        return [*super().modules(), __name__, SIMULATORS[self.driver].__module__]

    def mark(self, fault: str) -> Path:
        """The file that exists while this one of LASTING_FAULTS does."""
        return self.folder / f"{self.driver}.{fault}"

    def make_driver(self) -> Driver:
        """Each try meets the device plugged in afresh, under a new path or port."""
        with _plugging:
            self._simulator.unplug()
            driver = make_driver(self.driver, self._simulator.__enter__().settings)
        self.follow_marks()
        return driver

    def follow_marks(self) -> None:
        with _plugging:
            self._simulator.stalled = self.mark("stall").exists()
            if self.mark("unplug").exists():
                self._simulator.unplug()

    def restore(self) -> None:
        self._simulator.garble_packets(0)
        self.follow_marks()

    def garble(self) -> None:
        self._simulator.garble_packets(GARBLED_PACKETS)

    def present(self, sample: Sample) -> None:
        self._simulator.present(sample)

    def wait(self) -> None:
        self._simulator.wait(LONGEST_RECORDING_S)

    def stop(self) -> None:
        self._simulator.stop()

    def simulator_cpu_s(self) -> float:
        ours = {thread.native_id for thread in threading.enumerate() if "simulat" in thread.name.lower()}
        return sum(each.user_time + each.system_time for each in psutil.Process().threads() if each.id in ours)

    @cached_property
    def _simulator(self) -> Simulator[Any]:
        tempfile.tempdir = str(self.folder)  # a killed process cannot clear up
        simulator = SIMULATORS[self.driver](self.speed)
        if self.frame_rate_hz and isinstance(simulator, FrameSimulator):
            simulator.set_rate(self.frame_rate_hz)
        if isinstance(simulator, XgVeinUnitSimulator):
            simulator.slots = _SavedSlots(self.folder / f"{self.driver}.slots")
        return simulator


class _SavedSlots(UserDict[int, int]):
    def __init__(self, path: Path) -> None:
        self._path = path
        self.data = dict(json.loads(path.read_text())) if path.exists() else {}

    def __setitem__(self, slot: int, finger: int) -> None:
        super().__setitem__(slot, finger)
        self._save()

    def __delitem__(self, slot: int) -> None:
        super().__delitem__(slot)
        self._save()

    def _save(self) -> None:
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps(list(self.items())))
        draft.replace(self._path)

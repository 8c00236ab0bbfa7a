"""Which faults a simulator has now."""

import threading
import time
from abc import ABC, abstractmethod
from typing import ClassVar

from biostation.core.errors import InputError
from biostation.core.settings.simulator import FaultKind, fault_named
from biostation.simulators.faults import LINK_FAULTS, REFUSALS, Faults

PLUG_FAULTS = REFUSALS | {FaultKind.UNPLUG}


class Fallible(ABC):
    possible_faults: ClassVar[frozenset[FaultKind]] = LINK_FAULTS

    def __init__(self) -> None:
        self.faults: Faults = {}
        self._switching = threading.RLock()  # one fault, plugging or unplugging at a time
        self._on_desk = False  # inside its `with` block, though a fault may have pulled the plug
        self._wakes_s = 0.0  # from a slow start

    @abstractmethod
    def _replug(self) -> None:
        """Pull the plug, and put it in again unless a fault keeps it out."""

    @abstractmethod
    def _begin(self, fault: FaultKind) -> None:
        """Prepare for a fault that has just come into force."""

    def inject(self, fault: str, size: float | None = None) -> None:
        """The fault lasts until `restore`."""
        kind = fault_named(fault, size)
        self.require_possible(kind)
        with self._switching:
            self.faults = {**self.faults, kind: size}
            self._begin(kind)
            if self._on_desk and kind in {*PLUG_FAULTS, FaultKind.SLOW_START}:
                self._replug()

    def restore(self, fault: str | None = None) -> None:
        """End one fault, or all."""
        with self._switching:
            ended = {kind for kind in self.faults if fault is None or kind is fault_named(fault)}
            self.faults = {kind: size for kind, size in self.faults.items() if kind not in ended}
            if self._on_desk and ended & PLUG_FAULTS:
                self._replug()

    @classmethod
    def require_possible(cls, fault: FaultKind, device: str | None = None) -> None:
        if fault not in cls.possible_faults:
            possible = ", ".join(kind for kind in FaultKind if kind in cls.possible_faults)
            raise InputError(f"{device or cls.__name__} cannot show the fault {fault}", f"Use one of: {possible}.")

    @property
    def stalled(self) -> bool:
        """Whether it is connected and sends nothing."""
        starting = FaultKind.SLOW_START in self.faults and time.monotonic() < self._wakes_s
        return starting or FaultKind.STALL in self.faults

    @property
    def refusal(self) -> FaultKind | None:
        """How its link turns a driver away."""
        return min(REFUSALS & self.faults.keys(), default=None)

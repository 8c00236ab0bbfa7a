"""Which device has which fault, and when."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from biostation.core.config import read_toml
from biostation.core.settings.simulator import MOST_FAULT_STEPS, FaultKind, FaultStep
from biostation.core.validation import Strict, validated
from biostation.simulators.faults import Faults, size_of


class DeviceFault(FaultStep):
    device: str


class FaultScript(Strict):
    """Times count from the moment at which the script is run."""

    format: Literal[1] = 1
    faults: Annotated[list[DeviceFault], Field(max_length=MOST_FAULT_STEPS)] = Field(default_factory=list)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        return validated(cls, read_toml(Path(path)), str(path))

    def add(
        self, device: str, fault: str, size: float | None = None, *, at_s: float = 0, for_s: float | None = None
    ) -> Self:
        """Returns the script, so that calls can be chained."""
        step = {"device": device, "fault": fault, "size": size, "at_s": at_s, "for_s": for_s}
        self.faults.append(validated(DeviceFault, step, f"The fault {fault!r}"))
        return self


def end_s(step: FaultStep) -> float:
    if step.fault is FaultKind.SLOW_START:  # over once the device has started, though its process may have been renewed
        return step.at_s + size_of(step.fault, {step.fault: step.size})
    return step.at_s + (step.for_s or math.inf)


def in_force(steps: Iterable[FaultStep], now_s: float) -> Faults:
    """Of two steps of one kind, the later has the say."""
    ordered = sorted(steps, key=lambda step: step.at_s)
    return {step.fault: step.size for step in ordered if step.at_s <= now_s < end_s(step)}

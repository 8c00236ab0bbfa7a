"""The table [devices.NAME.simulator], which puts a simulator in the device's place."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from biostation.core.validation import Strict, validated

MOST_FAULT_STEPS = 1000


class FaultKind(StrEnum):
    UNPLUG = "unplug"
    STALL = "stall"
    DROP = "drop"
    BURST = "burst"
    DUPLICATE = "duplicate"
    REORDER = "reorder"
    CORRUPT = "corrupt"
    FREEZE = "freeze"
    SATURATE = "saturate"
    NOISE = "noise"
    BIAS = "bias"
    SKEW = "skew"
    WRAP = "wrap"
    SLOW_START = "slow-start"
    DENIED = "denied"
    BUSY = "busy"

    @classmethod
    def _missing_(cls, value: object) -> "FaultKind | None":
        words = str(value).lower().replace("_", " ").replace("-", " ").removeprefix("counter ").split()
        return next((kind for kind in cls if kind.split("-") == words), None)


_SHARE = (0, 1, "a share of the packets")
SIZE_RANGES = {
    FaultKind.DROP: _SHARE,
    FaultKind.DUPLICATE: _SHARE,
    FaultKind.REORDER: _SHARE,
    FaultKind.CORRUPT: _SHARE,
    FaultKind.BURST: (0.001, 60, "seconds"),
    FaultKind.SLOW_START: (0, 3600, "seconds"),
    FaultKind.WRAP: (0, 3600, "seconds"),
    FaultKind.SKEW: (-500_000, 500_000, "parts per million"),
    FaultKind.NOISE: (0, 100_000, "the sample's own unit"),
    FaultKind.BIAS: (-100_000, 100_000, "the sample's own unit"),
}


class FaultStep(Strict):
    fault: FaultKind
    size: Annotated[float, Field(strict=True)] | None = None  # None is the fault's usual size
    at_s: Annotated[float, Field(ge=0, strict=True)] = 0
    for_s: Annotated[float, Field(gt=0, strict=True)] | None = None  # None lasts

    @model_validator(mode="after")
    def _size_fits(self) -> Self:
        if self.size is not None:
            if self.fault not in SIZE_RANGES:
                raise ValueError(f"{self.fault} takes no size")
            least, most, unit = SIZE_RANGES[self.fault]
            if not least <= self.size <= most:
                raise ValueError(f"the size of {self.fault} is {unit}, from {least} to {most}")
        return self


def fault_named(name: str, size: float | None = None) -> FaultKind:
    """An InputError if there is none, or if it cannot have this size."""
    return validated(FaultStep, {"fault": name, "size": size}, f"The fault {name!r}").fault


class SimulatorSettings(Strict):
    seed: Annotated[int, Field(ge=0, lt=2**31, strict=True)] = 0
    speed: Annotated[float, Field(gt=0, allow_inf_nan=True, strict=True)] = 1.0  # inf is flat out
    serial: Annotated[str, Field(min_length=1, max_length=64)] | None = None
    battery_percent: Annotated[int, Field(ge=0, le=100, strict=True)] | None = None
    frame_rate_hz: Annotated[int, Field(ge=1, le=60, strict=True)] | None = None
    faults: Annotated[list[FaultStep], Field(max_length=MOST_FAULT_STEPS)] = Field(default_factory=list)
    flaws: dict[str, Any] = Field(default_factory=dict)  # simulators/flaws checks them
    recording: Path | None = None  # to replay, from the home's folder if it is relative
    loop: bool = False

"""What can be made to go wrong in a simulated device, all of it below the driver."""

from collections.abc import Mapping
from typing import TypeAlias

from biostation.core.settings.simulator import FaultKind

Faults: TypeAlias = Mapping[FaultKind, float | None]
"""Those in force, with their sizes. None is the usual size, for a fault that has one."""

PACKET_FAULTS = frozenset({FaultKind.DROP, FaultKind.DUPLICATE, FaultKind.REORDER, FaultKind.CORRUPT})
LINK_FAULTS = PACKET_FAULTS | {FaultKind.UNPLUG, FaultKind.STALL, FaultKind.BURST, FaultKind.SLOW_START}
REFUSALS = frozenset({FaultKind.DENIED, FaultKind.BUSY})
SIGNAL_FAULTS = frozenset({FaultKind.FREEZE, FaultKind.SATURATE, FaultKind.NOISE, FaultKind.BIAS})
STREAM_FAULTS = LINK_FAULTS | SIGNAL_FAULTS | {FaultKind.SKEW}

USUAL_SIZES = {
    **dict.fromkeys(PACKET_FAULTS, 0.1),
    FaultKind.BURST: 0.5,
    FaultKind.SLOW_START: 5.0,
    FaultKind.SKEW: 200.0,
    FaultKind.WRAP: 2.0,
}


def size_of(kind: FaultKind, faults: Faults) -> float:
    """0 if the fault is not in force."""
    size = faults.get(kind, 0.0)
    return USUAL_SIZES[kind] if size is None else size

"""What a person gives to a sensor, in physical units. Drivers and file readers make these; matchers take them.

Times are seconds from any origin, finite and strictly increasing. No sample shows its values in a repr, so none can
reach a log by accident.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Arrays: TypeAlias = Mapping[str, NDArray[Any]]
"""Named numeric arrays: the form of features, templates and background models."""


@dataclass(frozen=True, eq=False, repr=False)
class PenTrace:
    """The points at which a pen touched the surface. Position is in any unit, with y growing up the page."""

    time_s: Floats
    position: Floats  # (n, 2)
    pressure: Floats | None  # on any scale; None if the pen has no such sensor
    stroke: Integers  # grows at each pen lift


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    """An inertial unit's readings in its own axes, gravity included."""

    time_s: Floats
    acceleration_g: Floats  # (n, 3)
    rotation_dps: Floats | None = None  # (n, 3)


@dataclass(frozen=True, eq=False, repr=False)
class Audio:
    """Mono sound; full scale is -1 to 1."""

    waveform: NDArray[np.float32]
    rate_hz: int


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """An upright picture: (height, width) grey or (height, width, 3) in OpenCV's BGR order."""

    pixels: NDArray[np.uint8]
    dpi: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class DepthImage:
    """Distances along the optical axis; 0 is no reading. A file does not tell its camera's geometry."""

    depth_mm: NDArray[np.float32]
    focal_px: float | None = None
    centre_px: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class GazeTrace:
    """Where the eyes point, in screen pixels from the top left. Blinks and lost samples are gaps in time."""

    time_s: Floats
    position_px: Floats  # (n, 2)
    target_px: Floats | None = None  # (n, 2): where the challenge dot was, if one was shown


@dataclass(frozen=True, eq=False, repr=False)
class Minutiae:
    """A fingerprint template that another system extracted. Pixels count from the top left."""

    position_px: Floats  # (n, 2)
    angle_rad: Floats  # counter-clockwise from the x axis, as in ISO/IEC 19794-2
    kind: Integers  # 0 other, 1 ridge ending, 2 bifurcation
    quality: Floats  # 0 to 1; 0 is "not reported"
    size_px: tuple[int, int]  # width, height
    dpi: float


@dataclass(frozen=True, eq=False, repr=False)
class UnitAnswer:
    """The word of a closed unit that keeps its own templates."""

    unit: str  # which unit answered
    slot: int  # the slot that it enrolled or matched; if it said no, the one that was asked
    matched: bool


Sample: TypeAlias = PenTrace | Motion | Audio | Image | DepthImage | GazeTrace | Minutiae | UnitAnswer

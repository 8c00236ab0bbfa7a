"""One touch of a finger as features, and its place in a template."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Arrays, Floats
from biostation.edge.kernels.minutia_descriptors import FIELD_UNIT

USUAL_PERIOD_INCH = 9.3 / 500  # an adult's ridges are about 0.47 mm apart


@dataclass(slots=True, eq=False, repr=False)
class Impression:
    """`points` and `field` are laid out as in a `Print`. A cell is about one ridge period wide."""

    points: Floats  # measured in cells
    kind: NDArray[np.int8]  # as in `Minutiae`; only exported, since pressure turns one kind into the other
    field: NDArray[np.int8]
    period: float  # the mean over the field, in cells
    cell_px: float
    left_px: float  # the field's corner in the frame
    top_px: float
    width_px: int  # of the frame
    height_px: int
    dpi: float  # 0 if not known
    field_measured: bool  # in a picture, and not guessed from minutiae

    def arrays(self) -> Arrays:
        return {name: np.asarray(getattr(self, name)) for name in _NAMES}

    @classmethod
    def from_arrays(cls, arrays: Arrays, prefix: str = "") -> Self:
        points, kind, field, *numbers = _getter(prefix)(arrays)
        return cls(points, kind, field, *[number.item() for number in numbers])


_NAMES = tuple(field.name for field in fields(Impression))


@cache
def _getter(prefix: str) -> Callable[[Arrays], Any]:
    return itemgetter(*(prefix + name for name in _NAMES))


def pack_field(flow_rad: Floats, log_period: Floats, clarity: Floats) -> NDArray[np.int8]:
    """From the angle of the ridges' normal, the log of their period in cells, and their clarity."""
    layers = np.dstack([np.cos(2 * flow_rad), np.sin(2 * flow_rad), log_period, clarity])
    return np.asarray(np.rint(layers.clip(-1, 1) / FIELD_UNIT), dtype=np.int8)


def template_of(impressions: Sequence[Arrays]) -> Arrays:
    return {f"{number}.{name}": array for number, arrays in enumerate(impressions) for name, array in arrays.items()}


def impressions_in(template: Arrays) -> list[Impression]:
    return [Impression.from_arrays(template, f"{number}.") for number in range(len(template) // len(_NAMES))]

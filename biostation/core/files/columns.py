"""The columns of sensor tables: how people spell them, and their units."""

import math
from collections.abc import Mapping

from biostation.core.files.table import Column

STANDARD_GRAVITY = 9.80665


def _spelled(spellings: str, factor: float) -> dict[str, float]:
    return dict.fromkeys(spellings.split(), factor)


def _column(name: str, spellings: str, units: Mapping[str, float], *, twins_agree: bool = False) -> Column:
    return Column(name, frozenset(spellings.split()), units, twins_agree)


def _axes(name: str, stems: str, axes: str, units: Mapping[str, float], *, bare: bool = False) -> tuple[Column, ...]:
    def spellings(axis: str) -> frozenset[str]:
        words = [*stems.split(), *([""] if bare else [])]
        return frozenset(spelling for word in words for spelling in (word + axis, axis + word, word + axis + "axis"))

    return tuple(Column(name.format(axis), spellings(axis), units) for axis in axes)


TIME = _column(
    "t_s",
    "t time timestamp ts elapsed elapsedtime timeelapsed secondselapsed datetime recordingtimestamp loggingtime",
    _spelled("s sec secs seconds", 1)
    | _spelled("ms msec millis milliseconds", 1e-3)
    | _spelled("us usec micros microseconds", 1e-6)
    | _spelled("ns nanos nanoseconds", 1e-9),
    twins_agree=True,
)
PEN_POSITION = _axes(
    "{}",
    "pos position coord coordinate pen",
    "xy",
    _spelled("tablet px pixel pixels raw units mm", 1) | _spelled("cm", 10) | _spelled("m", 1e3) | _spelled("in", 25.4),
    bare=True,
)
PRESSURE = _column("pressure", "p pressure press force penpressure", _spelled("raw n norm normalised normalized", 1))
BUTTON = _column("button", "button buttonstatus btn pendown down penstatus contact touch", {})
ACCELERATION = _axes(
    "a{}_g",
    "a acc accel acceleration accelerometer accelerometeracceleration gf",
    "xyz",
    _spelled("g", 1) | _spelled("mg", 1e-3) | _spelled("ms2 mps2 mss", 1 / STANDARD_GRAVITY),
    bare=True,
)
ROTATION = _axes(
    "g{}_dps",
    "g w gyr gyro gyroscope rotation rotationrate angularvelocity",
    "xyz",
    _spelled("dps degs degps degsec", 1) | _spelled("rads radps radsec", 180 / math.pi),
)
GAZE_POSITION = _axes("{}_px", "gaze gazepoint pos position por", "xy", _spelled("px pix pixel pixels", 1), bare=True)
GAZE_TARGET = _axes("target_{}_px", "target dot", "xy", _spelled("px pix pixel pixels", 1))

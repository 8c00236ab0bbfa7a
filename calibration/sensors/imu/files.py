"""An inertial unit's calibration session from a table, in physical units or in raw counts."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from biostation.calibration.sensors.imu.six_position import TURNS, Parts
from biostation.calibration.sensors.imu.stills import SIDES
from biostation.core.errors import InputError
from biostation.core.files.columns import ACCELERATION, ROTATION, TIME
from biostation.core.files.sensor_tables import read_motion, times_of
from biostation.core.files.table import Column, Table, read_table
from biostation.core.samples import Floats, Motion

COUNTS = dict.fromkeys(("counts", "count", "raw", "lsb"), 1.0)
RAW_ACCELERATION, RAW_ROTATION = ([replace(axis, units=COUNTS) for axis in axes] for axes in (ACCELERATION, ROTATION))
PART = Column("part", frozenset({"part", "section"}))
IMUCAL_PARTS = ("x_p", "x_a", "y_p", "y_a", "z_p", "z_a", "x_rot", "y_rot", "z_rot")


@dataclass(frozen=True)
class Session:
    motion: Motion
    in_counts: bool = False
    parts: Parts | None = None  # if the table names them


def read_session(path: Path) -> Session:
    table = read_table(path, (TIME, *ACCELERATION), (TIME, *RAW_ACCELERATION)).with_unit_row(TIME)
    in_counts = any(axis.unit_in(heading) in COUNTS for axis in RAW_ACCELERATION for heading in table.headings)
    if in_counts:
        rotation = _counts(table, RAW_ROTATION) if table.has(*RAW_ROTATION) else None
        motion = Motion(times_of(table), _counts(table, RAW_ACCELERATION), rotation)
    else:
        motion = read_motion(path)
    if motion.rotation_dps is None and (table.has(*ROTATION) or table.has(*RAW_ROTATION)):
        remedy = "Head both sensors' columns with physical units (ax_g, gx_dps), or both with counts (gx_counts)."
        raise InputError(
            f"{path}: the gyroscope's unit is missing, or of another sort than the accelerometer's", remedy
        )
    return Session(motion, in_counts, _parts(table) if table.has(PART) else None)


def _counts(table: Table, axes: list[Column]) -> Floats:
    return np.column_stack([table.numbers(axis) for axis in axes])


def _parts(table: Table) -> Parts:
    names = np.array([cell.lower() for cell in table.texts(PART)])
    rows = {part: np.flatnonzero(names == name) for part, name in zip(SIDES + TURNS, IMUCAL_PARTS, strict=True)}
    return {part: chosen for part, chosen in rows.items() if len(chosen)}

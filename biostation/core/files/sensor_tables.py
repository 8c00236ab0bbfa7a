"""Signatures, walks and gaze from tables."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from biostation.core.errors import InputError
from biostation.core.files.columns import (
    ACCELERATION,
    BUTTON,
    GAZE_POSITION,
    GAZE_TARGET,
    PEN_POSITION,
    PRESSURE,
    ROTATION,
    STANDARD_GRAVITY,
    TIME,
)
from biostation.core.files.content import read_text
from biostation.core.files.table import MOST_MEGABYTES, Column, Table, parse_table, read_table
from biostation.core.samples import Floats, GazeTrace, Motion, PenTrace
from biostation.core.timestamps import repair_times

SLOWEST_RATE_HZ, FASTEST_RATE_HZ = 5, 4000

# SVC2004 has a count of points where a header would be. Task 1 files hold four columns, task 2 files seven.
_SVC2004_START = re.compile(r"\s*(\d{1,9})\s*[\r\n]+((?:[ \t]*-?\d+\b){4,7})[ \t]*(?:[\r\n]|$)")
_SVC2004_HEADINGS = ("x", "y", "t_ms", "button", "azimuth", "altitude", "pressure")


def read_signature(path: Path) -> PenTrace | Motion:
    """A position pen's table, a motion pen's table, or a file of SVC2004."""
    text = read_text(path, MOST_MEGABYTES)
    if svc := _SVC2004_START.match(text):
        header = " ".join(_SVC2004_HEADINGS[: len(svc[2].split())])
        table = parse_table(path, header + text[svc.end(1) :].replace("\t", " "), (TIME, *PEN_POSITION))
        if len(table.rows) != int(svc[1]):
            cause = f"{path}: it announces {svc[1]} points and holds {len(table.rows)}, so it seems cut off or edited"
            raise InputError(cause, "Copy it again.")
    else:
        table = parse_table(path, text, (TIME, *PEN_POSITION), (TIME, *ACCELERATION, *ROTATION)).with_unit_row(TIME)
    return _motion(table) if table.has(*ACCELERATION, *ROTATION) and not table.has(*PEN_POSITION) else _pen_trace(table)


def read_motion(path: Path) -> Motion:
    return _motion(read_table(path, (TIME, *ACCELERATION)).with_unit_row(TIME))


def read_gaze(path: Path) -> GazeTrace:
    table = read_table(path, (TIME, *GAZE_POSITION)).with_unit_row(TIME)
    position = _vectors(table, GAZE_POSITION, gaps_allowed=True)
    seen = np.isfinite(position).all(axis=1) & position.any(axis=1)  # trackers write a lost sample as NaN or as 0, 0
    if seen.any() and np.median(np.abs(position[seen])) < 2:
        raise InputError(f"{path}: the positions look like fractions of the screen", "Give them in pixels.")
    target = _vectors(table, GAZE_TARGET)[seen] if table.has(*GAZE_TARGET) else None
    return GazeTrace(times_of(table)[seen], position[seen], target)


def _pen_trace(table: Table) -> PenTrace:
    pressure = table.numbers(PRESSURE) if table.has(PRESSURE) else None
    if pressure is not None and not pressure.any():
        pressure = None  # a pen without the sensor
    pressed = table.numbers(BUTTON) % 2 == 1 if table.has(BUTTON) else np.ones(len(table.rows), dtype=bool)
    # SVC2004 releases the button for the first point of a stroke, though that point is on the surface.
    begins = ~pressed & np.append(pressed[1:], False) & np.append(True, pressed[:-1])
    touching = pressed | begins if pressure is None else pressure > 0
    stroke = np.cumsum(touching & (begins | ~np.append(False, touching[:-1])))
    return PenTrace(
        times_of(table)[touching],
        _vectors(table, PEN_POSITION)[touching],
        None if pressure is None else pressure[touching],
        stroke[touching],
    )


def _motion(table: Table) -> Motion:
    acceleration = _vectors(table, ACCELERATION)
    magnitude = float(np.median(np.linalg.norm(acceleration, axis=1)))
    stated = any(table.factor(column) for column in ACCELERATION)
    factors = [1.0] if stated else [1.0, 1 / STANDARD_GRAVITY, 1e-3]
    factor = next((factor for factor in factors if 0.6 < magnitude * factor < 1.7), None)
    if factor is None:
        raise InputError(
            f"{table.path}: the typical acceleration is {magnitude:.3g}{' g' if stated else ''}, which is not gravity",
            "Export it with gravity included, and name the true unit in the header: g, mg or m/s2.",
        )
    # A walk needs no gyroscope, so one without a unit is left out here; the motion pen's matcher asks for it.
    has_rotation = table.has(*ROTATION) and all(table.factor(column) for column in ROTATION)
    return Motion(times_of(table), acceleration * factor, _vectors(table, ROTATION) if has_rotation else None)


def _vectors(table: Table, columns: Sequence[Column], *, gaps_allowed: bool = False) -> Floats:
    factors = [table.factor(column) for column in columns]
    shared = next(filter(None, factors), 1.0)  # people often write the unit on one axis only
    values = np.column_stack([table.numbers(column, gaps_allowed=gaps_allowed) for column in columns])
    return values * [factor or shared for factor in factors]


def times_of(table: Table) -> Floats:
    """Seconds from the first row. Without a unit in the header, the sample rate tells s from ms, us and ns."""
    cells = table.texts(TIME)
    stamps, factor = (_clock_times(table, cells), 1.0) if ":" in cells[0] else (table.numbers(TIME), table.factor(TIME))
    if len(stamps) == 1:
        return np.zeros(1)
    steps = np.diff(stamps)
    if (steps > 0).sum() <= 4 * (steps < 0).sum():
        cause = f"{table.path}: time does not run forward from row to row"
        raise InputError(cause, "Sort the rows by time, oldest first, and keep the time's decimals.")
    times = repair_times(stamps - stamps[0])
    step = float(np.median(np.diff(times)))
    factor = factor or 1e-3 ** math.ceil(math.log(step * SLOWEST_RATE_HZ, 1e3))
    if not SLOWEST_RATE_HZ <= 1 / (step * factor) <= FASTEST_RATE_HZ * 1.25:
        raise InputError(
            f"{table.path}: its times give {1 / (step * factor):.3g} samples a second",
            f"Name the true unit in the header (s, ms, us or ns); sensors run at {SLOWEST_RATE_HZ} to "
            f"{FASTEST_RATE_HZ} Hz.",
        )
    return times * factor


def _clock_times(table: Table, cells: Sequence[str]) -> Floats:
    """Only differences matter, so the date may be spelled any way; it is passed over."""
    seconds = np.empty(len(cells))
    for row, cell in enumerate(cells):
        clock = re.search(r"(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)", cell)
        if clock is None:
            raise table.error_at(row, f"the time {cell[:40]!r} is not hours:minutes:seconds")
        seconds[row] = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    return np.unwrap(seconds, period=12 * 3600)

"""Logs that were downloaded from the MR100, and perhaps passed through a spreadsheet."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from biostation.core.errors import InputError
from biostation.core.files.columns import ACCELERATION, TIME
from biostation.core.files.content import read_text
from biostation.core.files.table import MOST_MEGABYTES, MOST_TITLE_LINES, Table, parse_table
from biostation.core.samples import Floats, Motion
from biostation.core.timestamps import repair_times
from biostation.drivers.mr100.rows import MISFIT_REMEDY, QUANTITIES, SECONDS_PER, RowLayout, separator_of, split_cells

PLAUSIBLE_G = (0.6, 1.7)  # the median size of a worn sensor's readings
_COLUMNS = [replace(column, name=name) for column, name in zip((TIME, *ACCELERATION), QUANTITIES, strict=True)]
_TIME, *_AXES = _COLUMNS
_NUMBER = re.compile(r"\s*[+-]?\d[\d\s.,]*([eE][+-]?\d+)?\s*")


def read_log(path: Path, layout: RowLayout) -> Motion:
    """A header that names the columns, or the time's unit, overrules the settings."""
    text = read_text(path, MOST_MEGABYTES)
    lines = text.splitlines()
    table = parse_table(path, text, _COLUMNS) if _has_header(path, lines) else _bare_table(path, lines, layout)
    time_s = _times(table, layout)
    acceleration_g = layout.to_g(np.column_stack([table.numbers(axis) for axis in _AXES]))
    misfit = layout.misfit(time_s, acceleration_g)
    typical_g = np.median(np.linalg.norm(acceleration_g, axis=1))
    if not misfit and not PLAUSIBLE_G[0] < typical_g < PLAUSIBLE_G[1]:
        misfit = f"it typically reads {typical_g:.3g} g, which is not gravity"
    if misfit:
        raise InputError(f"{path}: the settings do not fit this log: {misfit}", MISFIT_REMEDY)
    return Motion(time_s, acceleration_g)


def _has_header(path: Path, lines: list[str]) -> bool:
    top = lines[:MOST_TITLE_LINES]
    return any(Table(path, split_cells(line.lstrip("#"), separator_of(line)), [], []).has(*_COLUMNS) for line in top)


def _bare_table(path: Path, lines: list[str], layout: RowLayout) -> Table:
    """The lines above the first row are a title, which comes again where logs were joined."""
    first = next((place for place, line in enumerate(lines[:MOST_TITLE_LINES]) if _meant_as_row(line, layout)), None)
    if first is None:
        cause = f"{path}: no line is a row of {', '.join(layout.columns)}"
        raise InputError(cause, "Check that this is an MR100 log, and that the columns setting matches it.")
    separator = separator_of(lines[first])
    rows = {
        number: cells
        for number, line in enumerate(lines[first:], first + 1)
        if (cells := split_cells(line, separator)) and not line.startswith("#") and line not in lines[:first]
    }
    table = Table(path, layout.columns, list(rows.values()), list(rows))
    for place, row in enumerate(table.rows):
        if len(row) != len(layout.columns):
            raise table.error_at(place, f"{len(row)} cells where a row has {len(layout.columns)}")
    return table


def _meant_as_row(line: str, layout: RowLayout) -> bool:
    """Also if one cell is damaged, so that such a line is reported and not passed over as a title."""
    cells = split_cells(line, separator_of(line))
    return (
        len(cells) == len(layout.columns) and sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(_COLUMNS) - 1
    )


def _times(table: Table, layout: RowLayout) -> Floats:
    stamps = np.unwrap(table.numbers(_TIME), period=2.0**layout.time_bits)
    steps = np.diff(stamps)
    if (steps > 0).sum() <= 4 * (steps < 0).sum():
        cause = f"{table.path}: time does not run forward from row to row"
        raise InputError(cause, "Use a whole log, oldest row first, and check the columns setting.")
    return repair_times(stamps - stamps[0]) * (table.factor(_TIME) or SECONDS_PER[layout.time_unit])

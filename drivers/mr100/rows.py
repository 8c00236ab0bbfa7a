"""Text rows of a time and three raw counts, live or in a log."""

import csv
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from biostation.core.samples import Floats
from biostation.core.validation import Strict

QUANTITIES = ("time", "x", "y", "z")
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6}
LONGEST_ROW = 1000  # characters
LARGEST_VALUE = 2.0**64

STILL_WINDOW = 100  # rows
STILL_SPREAD = 0.02  # of the reading's own size, so that stillness is seen at any scale
GRAVITY_TOLERANCE_G = 0.15
RATE_TOLERANCE = 3  # times faster or slower
MISFIT_REMEDY = "Correct the MR100's settings: columns, time_unit, rate_hz, counts_per_g and zero_count."


class RowLayout(Strict):
    columns: tuple[Literal["time", "x", "y", "z", "skip"], ...] = ("time", "x", "y", "z")
    time_unit: Literal["s", "ms", "us"] = "ms"
    time_bits: int = Field(default=32, ge=16, le=64)  # the width at which the time wraps to 0
    counts_per_g: float = Field(default=340.0, ge=1e-3, le=1e9)  # 12 bits over the sensor's +-6 g
    zero_count: float = 0.0
    rate_hz: float = Field(default=100.0, ge=10, le=2000)

    @field_validator("columns")
    @classmethod
    def _each_once(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        if any(columns.count(name) != 1 for name in QUANTITIES):
            raise ValueError("name each of time, x, y and z once")
        return columns

    def decode(self, line: str) -> list[float] | None:
        """Time, x, y and z as written, or None if this is not a row."""
        cells = split_cells(line, separator_of(line))
        if len(cells) != len(self.columns):
            return None
        row = []
        for name in QUANTITIES:
            try:
                value = float(cells[self.columns.index(name)].replace(",", "."))
            except ValueError:
                return None
            if not abs(value) < LARGEST_VALUE:  # nor is NaN
                return None
            row.append(value)
        return row

    def to_g(self, counts: Floats) -> Floats:
        return (counts - self.zero_count) / self.counts_per_g

    def misfit(self, time_s: Floats, acceleration_g: Floats) -> str | None:
        """What shows that these settings do not describe the sensor, if anything does."""
        rate_hz = 1 / np.median(np.diff(time_s))
        if not 1 / RATE_TOLERANCE < rate_hz / self.rate_hz < RATE_TOLERANCE:
            return f"its times give {rate_hz:.3g} rows a second, not about {self.rate_hz:g}"
        whole = len(acceleration_g) // STILL_WINDOW * STILL_WINDOW
        windows = acceleration_g[:whole].reshape(-1, STILL_WINDOW, 3)
        size_g = np.linalg.norm(windows.mean(axis=1), axis=1)
        still_g = size_g[windows.std(axis=1).max(axis=1) <= STILL_SPREAD * size_g]
        if len(still_g) and abs(np.median(still_g) - 1) > GRAVITY_TOLERANCE_G:
            return f"it reads {np.median(still_g):.3g} g while still, not 1 g"
        return None


def separator_of(line: str) -> str:
    """The comma comes late, because beside another separator it marks decimals."""
    line = line.strip()
    for separator in ";\t|,":
        if separator in line:
            return separator
    return " "


def split_cells(line: str, separator: str) -> list[str]:
    """Without the empty cells that spreadsheets leave at the end."""
    try:
        cells = next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    while cells and not cells[-1].strip():
        cells.pop()
    return cells

"""Tables as people save them: any common separator, header spelling and decimal mark, under any title."""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.samples import Floats

MOST_MEGABYTES = 50
MOST_TITLE_LINES = 100
SEPARATORS = (",", ";", "\t", "|")  # else spaces

_BRACKETED = re.compile(r"(.*)[(\[](.*)[)\]]\W*")
_GAPS = frozenset({"", "NA", "N/A", "#N/A", "NULL"})  # as R, Excel and databases write them
_SPACED_THOUSANDS = re.compile(r"(?<=\d)\s(?=\d{3}\b)")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?") for mark, other in (".,", ",.")}


def _squash(text: str) -> str:
    """`Acc X [m/s²]` and `acc_x_ms2` are one spelling."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("°", "deg").replace("\N{GREEK SMALL LETTER MU}", "u")
    return re.sub(r"[\W_]", "", plain)


@dataclass(frozen=True, eq=False)
class Column:
    """A quantity, its spellings (squashed: lower-case letters and digits only) and its units' factors."""

    name: str
    spellings: frozenset[str]
    units: Mapping[str, float] = field(default_factory=dict)
    twins_agree: bool = False  # two such columns tell the same, as a clock time and an elapsed time do

    def unit_in(self, heading: str) -> str | None:
        """The unit that this heading states ("" for none), or None if it heads another column."""
        squashed = _squash(heading)
        for unit in ("", *self.units) if heading.strip().isalnum() else (*self.units, ""):  # `ts` is not `t_s`
            if squashed.endswith(unit) and squashed.removesuffix(unit) in self.spellings:
                return unit
        bracketed = _BRACKETED.fullmatch(heading)
        return _squash(bracketed[2]) if bracketed and _squash(bracketed[1]) in self.spellings else None


@dataclass(frozen=True)
class Table:
    path: Path
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    line_numbers: Sequence[int]
    unit_row: Sequence[str] = ()

    def with_unit_row(self, column: Column) -> "Table":
        """Some loggers put the units in a row of their own, which shows in that row holding one of `column`."""
        if len(self.rows) == 1 or _squash(self.rows[0][self._place(column)]) not in column.units:
            return self
        return Table(self.path, self.headings, self.rows[1:], self.line_numbers[1:], unit_row=self.rows[0])

    def has(self, *columns: Column) -> bool:
        return _holds(self.headings, columns)

    def texts(self, column: Column) -> list[str]:
        place = self._place(column)
        return [row[place].strip() for row in self.rows]

    def factor(self, column: Column) -> float | None:
        """What turns the column's numbers into our unit, if its heading states one."""
        place = self._place(column)
        heading = self.headings[place]
        units = {column.unit_in(heading), _squash(self.unit_row[place]) if self.unit_row else ""}
        factors = {column.units.get(unit) for unit in units if unit}
        if None in factors or len(factors) > 1:
            known = ", ".join(column.units)
            raise InputError(f"{self.path}: the unit of {heading!r} is not clear", f"Use one of: {known}.")
        return factors.pop() if factors else None

    def numbers(self, column: Column, *, gaps_allowed: bool = False) -> Floats:
        """The numbers as written. With `gaps_allowed`, an empty cell, NaN or NA is NaN; otherwise it is an error."""
        cells = self.texts(column)
        decimal, grouping = self._number_marks
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            plain = cell.replace(grouping, "") if grouping in cell and _GROUPED[grouping].fullmatch(cell) else cell
            if not plain.isascii():
                plain = _SPACED_THOUSANDS.sub("", plain).replace("\N{MINUS SIGN}", "-")
            try:
                values[row] = float("nan" if cell.upper() in _GAPS else plain.replace(decimal, "."))
            except ValueError:
                raise self.error_at(row, f"{column.name} is {cell[:40]!r}, not a number") from None
        unusable = np.abs(values) > 1e30 if gaps_allowed else ~(np.abs(values) <= 1e30)
        if unusable.any():
            row = int(np.argmax(unusable))
            raise self.error_at(row, f"{column.name} is {cells[row] or 'empty'}, not a finite number")
        return values

    def error_at(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line_numbers[row]}: {cause}", "Correct or remove that line.")

    def _place(self, column: Column) -> int:
        places = [place for place, heading in enumerate(self.headings) if column.unit_in(heading) is not None]
        if len(places) > 1 and column.twins_agree:
            return max(places, key=lambda place: len({row[place] for row in self.rows}))  # the finest
        if len(places) > 1:
            twins = " and ".join(repr(self.headings[place]) for place in places)
            raise InputError(f"{self.path}: {twins} could each be {column.name}", "Keep one, or rename the others.")
        return places[0]

    @cached_property
    def _number_marks(self) -> tuple[str, str]:
        """The decimal mark and the thousands mark, which only the whole table can tell apart."""
        with_comma = [cell for row in self.rows for cell in row if "," in cell and re.fullmatch(r"[\d\s.,eE+-]+", cell)]
        if any(not _GROUPED[","].fullmatch(cell.strip()) for cell in with_comma):
            return ",", "."
        if with_comma and not any(re.fullmatch(r"[\d\s,+-]*\.\d+\s*", cell) for row in self.rows for cell in row):
            raise InputError(
                f"{self.path}: the comma in {with_comma[0]!r} could mark decimals or thousands",
                "Save the table with a decimal point and no thousands marks.",
            )
        return ".", ","


def _holds(headings: Sequence[str], columns: Sequence[Column]) -> bool:
    return all(any(column.unit_in(heading) is not None for heading in headings) for column in columns)


def read_table(path: Path, *layouts: Sequence[Column]) -> Table:
    return parse_table(path, read_text(path, MOST_MEGABYTES), *layouts)


def parse_table(path: Path, text: str, *layouts: Sequence[Column]) -> Table:
    """The rows under the first line that heads every column of one of the layouts."""
    lines = io.StringIO(text, newline=None).readlines()
    try:
        for above, line in enumerate(lines[:MOST_TITLE_LINES]):
            for separator in [separator for separator in SEPARATORS if separator in line] or [",", " "]:
                headings = _split([line.lstrip("#")], separator)[0]
                if any(_holds(headings, layout) for layout in layouts):
                    return _table_under(path, headings, _split(lines[above + 1 :], separator), first_line=above + 2)
    except csv.Error as error:
        raise InputError(f"{path}: this is not a table ({error})", "Save it as CSV.") from None
    wanted = "; or ".join(", ".join(column.name for column in layout) for layout in layouts)
    first_line = next((line.strip()[:120] for line in lines if line.strip()), "")
    cause = f"{path}: no header line names the columns that are needed (the file begins {first_line!r})"
    raise InputError(cause, f"Name them: {wanted}.")


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = [line.strip() for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _table_under(path: Path, headings: list[str], records: list[list[str]], first_line: int) -> Table:
    while not headings[-1].strip():
        headings.pop()
    width = len(headings)
    rows, line_numbers = [], []
    for line_number, row in enumerate(records, first_line):
        joined = "".join(row).strip()
        if not joined or row[:width] == headings or (joined[0] == "#" and (len(row) != width or joined[1:2] == " ")):
            continue
        if len(row) < width or "".join(row[width:]).strip():
            cause = f"{path}, line {line_number}: {len(row)} cells under {width} headings"
            if len(row) < width and line_number == first_line + len(records) - 1:
                raise InputError(f"{cause}; the file seems cut off", "Copy it again, or remove that line.")
            raise InputError(cause, "Correct or remove that line.")
        rows.append(row)
        line_numbers.append(line_number)
    if not rows:
        raise InputError(f"{path}: there are no rows under the header", "Record or export it again.")
    return Table(path, headings, rows, line_numbers)

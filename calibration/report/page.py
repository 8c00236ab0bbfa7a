"""A report's parts, and the one template that renders them. All text is escaped."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from biostation.core.storage import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEMPLATE = Path(__file__).with_name("page.html")


class Verdict(StrEnum):
    """In a table's cell or beside a heading, it is shown as a badge."""

    PASS = "pass"
    WARNING = "warning"
    FAIL = "fail"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Plot:
    caption: str
    svg_base64: str


@dataclass(frozen=True)
class Section:
    heading: str
    parts: list[str | Table | Plot] = field(default_factory=list)  # a string is a paragraph
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    verdict: Verdict | None = None

    def html(self) -> str:
        import jinja2

        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
        environment.tests["instance"] = isinstance
        template = environment.from_string(TEMPLATE.read_text(encoding="utf-8"))
        return template.render(page=self, Table=Table, Plot=Plot, Verdict=Verdict)

    def write(self, path: Path) -> None:
        write_atomically(path, self.html().encode())


@contextmanager
def plot(section: Section, caption: str, inches: tuple[float, float] = (7.0, 3.2)) -> Iterator["Figure"]:
    """What is drawn on the figure inside the block is appended to the section."""
    import matplotlib
    from matplotlib.figure import Figure

    style = {"svg.fonttype": "none", "text.parse_math": False, "axes.formatter.use_mathtext": False, "font.size": 9}
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        figure = Figure(inches, layout="constrained")
        yield figure
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    section.parts.append(Plot(caption, base64.b64encode(picture.getvalue()).decode()))

"""Results go to standard output; notices and progress go to standard error. Users' text is never read as markup."""

import dataclasses
import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from biostation.core.progress import Progress

LOG_PROGRESS_EVERY_S = 5


def warn(message: str) -> None:
    print("".join(char if char.isprintable() else repr(char)[1:-1] for char in message), file=sys.stderr)


def print_json(value: object) -> None:
    def plain(value: object) -> object:
        return vars(value) if dataclasses.is_dataclass(value) else str(value)

    print(json.dumps(value, default=plain, indent=2, allow_nan=False))


def say(sentence: str, facts: object, as_json: bool) -> None:
    if as_json:
        print_json(facts)
    else:
        print(sentence)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Nothing is wrapped or cut, so that the rows can be searched and copied."""
    lines = [list(headings), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


@contextmanager
def progress_shown() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line every few seconds."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        console=rich.console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def _progress_lines() -> Progress:
    last_line_s = time.monotonic()

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last_line_s
        if time.monotonic() - last_line_s >= LOG_PROGRESS_EVERY_S:
            last_line_s = time.monotonic()
            warn(f"{stage}: {done} of {total}")

    return progress

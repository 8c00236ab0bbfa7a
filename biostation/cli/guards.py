"""What comes before a command that destroys something, or that makes no sense on a new home."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.edge.verifier.home import Home

YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


def confirm(question: str, already: bool, option: str = "--yes") -> None:
    if already:
        return
    if not sys.stdin.isatty():
        raise InputError("This needs a yes, and there is no terminal to ask on", f"{question} If so, give {option}.")
    typer.confirm(question, abort=True, err=True)


@contextmanager
def existing_home(named: Path | None) -> Iterator["Home"]:
    from biostation.edge.verifier.home import Home, home_folder

    if not Home.exists(folder := home_folder(named)):
        raise InputError(f"There is no vault in {folder}", "Name the station's folder with --home.")
    home = Home.open(folder)
    with home.vault:
        yield home

"""`calibrate target`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from biostation.cli.commands.calibrate.geometry import Charuco, Corners, Square, board_of
from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import say
from biostation.core.errors import InputError

app = typer.Typer()


class Target(StrEnum):
    CAMERA = "camera"
    GAZE = "gaze"
    MICROPHONE = "microphone"


TARGET_SUFFIXES = {Target.CAMERA: ".pdf", Target.GAZE: ".html", Target.MICROPHONE: ".wav"}


@app.command()
def target(
    kind: Annotated[Target, typer.Argument(metavar="KIND", help="camera (PDF), gaze (HTML) or microphone (WAV).")],
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    corners: Corners = "9x6",
    square_mm: Square = 25,
    charuco: Charuco = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the board to print, the page of dots, or the tone to play."""
    from biostation.calibration.sensors import targets
    from biostation.core.storage import write_atomically

    if file.suffix.lower() != (suffix := TARGET_SUFFIXES[kind]):
        raise InputError(f"{file} would not open under that name", f"Name a file that ends in {suffix}.")
    if kind is Target.CAMERA:
        write_atomically(file, targets.board_pdf(board_of(corners, square_mm, charuco)))
    else:
        write_atomically(file, targets.dots_page() if kind is Target.GAZE else targets.tone_wav())
    say(f"Wrote {file}.", {"file": file}, as_json)

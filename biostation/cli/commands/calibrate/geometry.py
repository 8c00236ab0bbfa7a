"""Boards and screens, as they are typed."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.calibration.sensors.camera.board import Board

Corners = Annotated[str, typer.Option(metavar="COLUMNSxROWS", help="The board's inner corners.")]
Square = Annotated[float, typer.Option(metavar="MM", help="A square's side, as printed.")]
Charuco = Annotated[bool, typer.Option("--charuco", help="A ChArUco board, which may be partly out of view.")]


def pair_of(text: str) -> tuple[int, int]:
    if not (pair := re.fullmatch(r"\s*(\d{1,5})\s*[xX*\N{MULTIPLICATION SIGN}]\s*(\d{1,5})\s*", text)):
        raise InputError(f"{text!r} is not two whole numbers", "Write them like 9x6.")
    return int(pair[1]), int(pair[2])


def board_of(corners: str, square_mm: float, charuco: bool) -> "Board":
    from biostation.calibration.sensors.camera.board import Board

    return Board(*pair_of(corners), square_mm, charuco)

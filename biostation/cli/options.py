"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer


def _or_the_outer_one(context: typer.Context, home: Path | None) -> Path | None:
    """--home may stand before the command's name too."""
    return home or context.obj


HomeOption = Annotated[
    Path | None,
    typer.Option(
        "--home",
        metavar="DIR",
        callback=_or_the_outer_one,
        help="The station's folder. Default: $BIOSTATION_HOME, else the user's data folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON for programs.")]
ClientArgument = Annotated[str, typer.Argument(metavar="CLIENT", help="The client's name or number.")]
TraitArgument = Annotated[
    str, typer.Argument(metavar="TRAIT", help="signature, voice, gait, face, face3d, gaze, vein or fingerprint.")
]
MatcherOption = Annotated[str | None, typer.Option(metavar="NAME", help="Use this matcher, not the trait's default.")]

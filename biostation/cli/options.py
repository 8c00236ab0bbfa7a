"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from biostation.core.errors import InputError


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


def by_trait(
    files: list[str] | None, traits: list[str] | None = None, record: Path | None = None
) -> dict[str, list[str]] | None:
    if files and record:
        raise InputError("--record records the devices, and --from uses none", "Give one or the other.")
    if files and traits:
        raise InputError("--trait chooses among devices, and --from uses none", "Give one or the other.")
    samples: dict[str, list[str]] = {}
    for given in files or ():
        trait, _, file = given.partition("=")
        if not file:
            raise InputError(f"--from {given}: it needs a trait and a file", "Write it as in --from voice=hello.wav.")
        samples.setdefault(trait.strip(), []).append(file)
    return samples or None

"""`score`."""

import csv
import sys
from pathlib import Path
from typing import Annotated

import typer

import biostation
from biostation.cli.options import HomeOption, JsonOption, MatcherOption, TraitArgument
from biostation.cli.output import print_json, progress_shown, warn

app = typer.Typer()


@app.command()
def score(
    trait: TraitArgument,
    enrol: Annotated[Path, typer.Option(metavar="LIST", help="A CSV with the columns client and file.")],
    probes: Annotated[Path, typer.Option(metavar="LIST", help="A CSV with the column file.")],
    matcher: MatcherOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare every probe with every client, and print client,file,score.

    Higher is more alike. An unusable file gets an empty score. Nothing is stored.
    """
    from biostation.core.files.lists import read_enrolment_list, read_probe_list

    clients = {client: [file.path for file in files] for client, files in read_enrolment_list(enrol).items()}
    listed = read_probe_list(probes)
    with progress_shown() as progress:
        paths = [file.path for file in listed]
        scored = biostation.score(trait, clients, paths, home=home, matcher=matcher, progress=progress, notice=warn)
        rows = (
            (client, file.written, value)
            for file, probe in zip(listed, scored, strict=True)
            for client, value in probe.scores.items()
        )
        if as_json:
            print_json([{"client": client, "file": file, "score": value} for client, file, value in rows])
            return
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(("client", "file", "score"))
        writer.writerows((_as_text(c), _as_text(f), "" if value is None else f"{value:.7g}") for c, f, value in rows)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell

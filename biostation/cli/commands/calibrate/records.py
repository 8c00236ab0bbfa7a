"""The subcommands that look after stored calibrations."""

from pathlib import Path
from typing import Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, print_table, say

app = typer.Typer()

DeviceName = Annotated[str, typer.Argument(metavar="DEVICE", help="Its name in station.toml.")]
OtherKind = Annotated[str | None, typer.Option("--kind", metavar="KIND", help="Default: the one that it needs.")]


@app.command()
def history(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Every calibration of every unit, with those that failed."""
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows.calibration_history import history

    entries = history(home_folder(home))
    if as_json:
        print_json(entries)
    else:
        rows = ({**vars(each), "device": each.device or "-", "drifted": ", ".join(each.drifted)} for each in entries)
        headings = ("device", "driver", "serial", "kind", "version", "made", "source", "state", "drifted")
        print_table(headings, (list(row.values()) for row in rows))


@app.command()
def rollback(
    device: DeviceName,
    to: Annotated[
        int | None, typer.Option(min=0, metavar="VERSION", help="0 is none. Default: the one before.")
    ] = None,
    kind: OtherKind = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Return a device to an earlier calibration. None is deleted."""
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows.calibrating import roll_back

    version = roll_back(home_folder(home), device, kind, to)
    now = f"uses version {version}" if version else "is uncorrected"
    say(f"{device} {now}.", {"device": device, "version": version}, as_json)


@app.command("export")
def export_in_use(
    device: DeviceName,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    kind: OtherKind = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a device's calibration for imucal (JSON) or OpenCV (.yml, .xml or .json)."""
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows import calibrating

    calibrating.export_in_use(home_folder(home), device, file, kind)
    say(f"Wrote {file}.", {"file": file}, as_json)

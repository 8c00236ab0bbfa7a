"""`calibrate thresholds`."""

from pathlib import Path
from typing import Annotated

import typer

import biostation
from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import number, print_json, print_table, warn

app = typer.Typer()


@app.command()
def thresholds(
    apply: Annotated[bool, typer.Option("--apply", help="Use them: ready activities leave shadow mode.")] = False,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a signed file for other branches.")] = None,
    imports: Annotated[
        list[Path] | None, typer.Option("--import", metavar="FILE", help="Pool another branch's file. Repeat for more.")
    ] = None,
    trust: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="The key that signed an imported file.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Thresholds from the site's own people: how many more each activity needs."""
    from biostation.workflows.thresholds import SiteThresholds

    with biostation.Station(home, notice=warn) as station:
        site = SiteThresholds(station.home)
        for path in imports or ():
            site.take_in(path, trust or [])
        standings = site.apply() if apply else site.standings()
        if export:
            site.export(export)
            warn(f"Wrote {export}.")
    if as_json:
        return print_json(standings)
    if standings.gathered:
        rows = (
            (
                g.model_id,
                g.device_model,
                g.sites,
                g.people,
                number(g.equal_error_rate, ".1%"),
                g.note or f"{g.lowest_fmr:.2g}",
            )
            for g in standings.gathered
        )
        print_table(("model", "device", "sites", "people", "EER", "lowest FMR"), rows)
    else:
        print("No scores yet. They gather when a client who consents to calibration is verified, and staff approve.")
    print()
    print_table(
        ("activity", "target FMR", "traits", "state"),
        (
            (
                a.activity,
                f"{a.target_fmr:g}",
                a.traits,
                "in use"
                if a.in_use
                else "ready for --apply"
                if a.ready
                else f"needs {a.more_people} more people or so",
            )
            for a in standings.activities
        ),
    )
    return print(f"\nThis station's key: {standings.key_id}")

"""`doctor` and `bundle`."""

from pathlib import Path
from typing import Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import say, warn

app = typer.Typer()


@app.command()
def doctor(
    watch: Annotated[bool, typer.Option("--watch", help="Keep checking, until Ctrl-C.")] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Write the commissioning report, as HTML with a JSON twin."),
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the sensors and the station, and say how to mend each fault. The service may be running."""
    if report and (watch or report.suffix.lower() not in (".html", ".htm")):
        raise typer.BadParameter("name a file that ends in .html, and leave out --watch", param_hint="--report")
    from biostation.calibration.diagnosis.commissioning import write_report
    from biostation.cli.findings import print_diagnosis, show_live
    from biostation.workflows import doctor

    if watch:
        show_live(doctor.watch(home, warn), as_json=as_json)
        return
    diagnosis = doctor.examine(home, warn)
    if as_json:
        print(diagnosis.model_dump_json(indent=2))
    else:
        print_diagnosis(diagnosis)
    if report:
        warn(f"Wrote {report} and {write_report(diagnosis, report)}.")
    raise typer.Exit(0 if diagnosis.passed else 1)


@app.command()
def bundle(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The archive to write.")] = Path(
        "biostation-bundle.zip"
    ),
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Pack diagnostics for support, with no key, password, template, sample or client's name."""
    from biostation.workflows.doctor.bundle import write_bundle

    members = write_bundle(file, home, warn)
    say(f"Wrote {file}: {', '.join(members)}.", {"file": file, "members": members}, as_json)

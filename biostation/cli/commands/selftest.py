"""`selftest`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_table, warn

app = typer.Typer()


@app.command()
def selftest(
    devices: Annotated[list[str] | None, typer.Argument(metavar="[DEVICE]...", help="Default: all.")] = None,
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="For JUnit XML, JSON, HTML and each failure's recording.")
    ] = Path("selftest"),
    power_command: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Switches power, as in './usb-power {device} {state}'.")
    ] = None,
    attended: Annotated[
        bool | None,
        typer.Option(
            "--attended/--unattended", help="Whether someone uses each device when asked. Default: in a terminal."
        ),
    ] = None,
    plain: Annotated[bool, typer.Option("--unencrypted", help="Leave the recordings unencrypted.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Hold the devices to the driver contract and to the limits of rate, loss, jitter, latency and recovery time."""
    from biostation.calibration.report import Verdict
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows.power import PowerCommand
    from biostation.workflows.selftest.reports import HOW_TO_REPORT
    from biostation.workflows.selftest.run import Tester

    power = PowerCommand(power_command) if power_command else None
    ask = warn if (sys.stdin.isatty() if attended is None else attended) else None
    report = Tester(home_folder(home), output.absolute(), power, ask, encrypt=not plain, notice=warn).run(devices or ())
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        rows = [(each.name, each.origin, r.check, r.verdict, r.detail) for each in report.devices for r in each.results]
        print_table(["device", "origin", "check", "verdict", "found"], rows)
        passed, failed, skipped = map(report.count, (Verdict.PASS, Verdict.FAIL, Verdict.SKIPPED))
        print(f"\n{passed} passed, {failed} failed, {skipped} skipped. The reports are in {output}.")
    if not report.passed:
        warn(HOW_TO_REPORT)
        raise typer.Exit(1)

"""`calibrate`: one subcommand for each kind of sensor, and those that look after the results."""

import typer

from biostation.cli.commands.calibrate import records, sensors, targets, thresholds

app = typer.Typer()
calibrate = typer.Typer(no_args_is_help=True, help="Calibrate sensors, live or from files, and check their tolerances.")
for part in (sensors, thresholds, targets, records):
    calibrate.add_typer(part.app)
app.add_typer(calibrate, name="calibrate")

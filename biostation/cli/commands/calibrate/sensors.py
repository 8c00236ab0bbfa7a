"""One subcommand for each kind of sensor."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.cli.commands.calibrate.geometry import Charuco, Corners, Square, board_of, pair_of
from biostation.cli.commands.calibrate.request import Request
from biostation.cli.options import HomeOption, JsonOption

if TYPE_CHECKING:
    from biostation.drivers.corrections import Kind

app = typer.Typer()

Device = Annotated[
    str | None, typer.Option(metavar="NAME", help="Its name in station.toml. Default, when live: each of this kind.")
]
Files = Annotated[
    list[str] | None, typer.Option("--from", metavar="[STEP=]PATH", help="A file, folder or recording. Repeatable.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Measure and compare, but store nothing.")]
Export = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it for imucal or OpenCV.")]


@app.command("all")
def everything(dry_run: DryRun = False, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Every sensor in turn, with the usual options. Simulated ones need nobody."""
    from biostation.cli.commands.calibrate.engineer import TerminalEngineer, show
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows.calibrating import calibrate_all

    outcomes = calibrate_all(home_folder(home), TerminalEngineer(), dry_run=dry_run)
    raise typer.Exit(show(outcomes, as_json=as_json, briefly=True))


@app.command()
def imu(
    device: Device = None,
    files: Files = None,
    six_position: Annotated[bool, typer.Option("--six-position", help="For a square housing or a jig.")] = False,
    export: Export = None,
    dry_run: DryRun = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """A motion pen or hip unit: bias, scale, misalignment, gyroscope and clock."""
    from biostation.calibration.sensors.imu.procedure import ImuProcedure

    Request(device, files, dry_run, home, as_json, export).run(ImuProcedure(six_position))


@app.command()
def camera(
    device: Device = None,
    files: Files = None,
    corners: Corners = "9x6",
    square_mm: Square = 25,
    charuco: Charuco = False,
    second: Annotated[
        str | None, typer.Option(metavar="NAME", help="Register this camera too. With files: --from second=PATH.")
    ] = None,
    export: Export = None,
    dry_run: DryRun = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """A camera's lens, from a printed board."""
    from biostation.calibration.sensors.camera.procedure import CameraProcedure

    procedure = CameraProcedure(board_of(corners, square_mm, charuco))
    Request(device, files, dry_run, home, as_json, export, second).run(procedure)


@app.command()
def gaze(
    device: Device = None,
    files: Files = None,
    screen_width_mm: Annotated[float, typer.Option(metavar="MM", help="Of the tracked screen's picture.")] = 530,
    distance_mm: Annotated[float, typer.Option(metavar="MM", help="From the eyes to the screen.")] = 650,
    screen: Annotated[
        str, typer.Option(metavar="WIDTHxHEIGHT", help="In pixels; a tracker tells its own.")
    ] = "1920x1080",
    dry_run: DryRun = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """An eye tracker: nine dots, then validation in degrees."""
    from biostation.calibration.sensors.gaze import GazeProcedure

    Request(device, files, dry_run, home, as_json).run(GazeProcedure(pair_of(screen), screen_width_mm, distance_mm))


@app.command()
def microphone(
    device: Device = None,
    files: Files = None,
    level_db: Annotated[float, typer.Option(metavar="DB", help="The tone's level at the microphone.")] = 74,
    dry_run: DryRun = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Gain, noise floor, clipping and true rate. Files: --from quiet=FILE, tone=FILE and speech=FILE."""
    from biostation.calibration.sensors.microphone import MicrophoneProcedure

    Request(device, files, dry_run, home, as_json).run(MicrophoneProcedure(level_db))


def _add_without_options(kind: "Kind", summary: str) -> None:
    @app.command(kind, help=summary)
    def command(
        device: Device = None,
        files: Files = None,
        dry_run: DryRun = False,
        home: HomeOption = None,
        as_json: JsonOption = False,
    ) -> None:
        from biostation.workflows.calibrating import USUAL_PROCEDURES

        Request(device, files, dry_run, home, as_json).run(USUAL_PROCEDURES[kind])


_add_without_options("depth", "A depth camera's scale, plane and noise. Files: --from 600=wall.png, by distance in mm.")
_add_without_options("vein", "A vein sensor's flat field, exposure and dead pixels, from a white card.")
_add_without_options("pen", "A smartpen's range of pressure.")

"""`calibrate`: one subcommand for each kind of sensor, and those that look after the results."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, print_table, warn
from biostation.cli.thresholds import thresholds
from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.calibration.sensors.camera.board import Board
    from biostation.calibration.sensors.procedure import Procedure, Source
    from biostation.drivers.corrections import Kind

app = typer.Typer()
calibrate = typer.Typer(no_args_is_help=True, help="Calibrate sensors, live or from files, and check their tolerances.")
app.add_typer(calibrate, name="calibrate")

Device = Annotated[
    str | None, typer.Option(metavar="NAME", help="Its name in station.toml. Default, when live: each of this kind.")
]
Files = Annotated[
    list[str] | None, typer.Option("--from", metavar="[STEP=]PATH", help="A file, folder or recording. Repeatable.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Measure and compare, but store nothing.")]
Export = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it for imucal or OpenCV.")]
Corners = Annotated[str, typer.Option(metavar="COLUMNSxROWS", help="The board's inner corners.")]
Square = Annotated[float, typer.Option(metavar="MM", help="A square's side, as printed.")]
Charuco = Annotated[bool, typer.Option("--charuco", help="A ChArUco board, which may be partly out of view.")]
DeviceName = Annotated[str, typer.Argument(metavar="DEVICE", help="Its name in station.toml.")]
OtherKind = Annotated[str | None, typer.Option("--kind", metavar="KIND", help="Default: the one that it needs.")]


class Target(StrEnum):
    CAMERA = "camera"
    GAZE = "gaze"
    MICROPHONE = "microphone"


TARGET_SUFFIXES = {Target.CAMERA: ".pdf", Target.GAZE: ".html", Target.MICROPHONE: ".wav"}


@calibrate.command("all")
def everything(dry_run: DryRun = False, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Every sensor in turn, with the usual options. Simulated ones need nobody."""
    from biostation.cli.engineer import TerminalEngineer, show
    from biostation.workflows.calibrating import calibrate_all

    outcomes = calibrate_all(_folder(home), TerminalEngineer(), dry_run=dry_run)
    raise typer.Exit(show(outcomes, as_json=as_json, briefly=True))


@calibrate.command()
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

    _Request(device, files, dry_run, home, as_json, export).run(ImuProcedure(six_position))


@calibrate.command()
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

    procedure = CameraProcedure(_board(corners, square_mm, charuco))
    _Request(device, files, dry_run, home, as_json, export, second).run(procedure)


@calibrate.command()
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

    _Request(device, files, dry_run, home, as_json).run(GazeProcedure(_pair(screen), screen_width_mm, distance_mm))


@calibrate.command()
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

    _Request(device, files, dry_run, home, as_json).run(MicrophoneProcedure(level_db))


def _add_without_options(kind: "Kind", summary: str) -> None:
    @calibrate.command(kind, help=summary)
    def command(
        device: Device = None,
        files: Files = None,
        dry_run: DryRun = False,
        home: HomeOption = None,
        as_json: JsonOption = False,
    ) -> None:
        from biostation.workflows.calibrating import USUAL_PROCEDURES

        _Request(device, files, dry_run, home, as_json).run(USUAL_PROCEDURES[kind])


_add_without_options("depth", "A depth camera's scale, plane and noise. Files: --from 600=wall.png, by distance in mm.")
_add_without_options("vein", "A vein sensor's flat field, exposure and dead pixels, from a white card.")
_add_without_options("pen", "A smartpen's range of pressure.")
calibrate.command()(thresholds)


@calibrate.command()
def target(
    kind: Annotated[Target, typer.Argument(metavar="KIND", help="camera (PDF), gaze (HTML) or microphone (WAV).")],
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    corners: Corners = "9x6",
    square_mm: Square = 25,
    charuco: Charuco = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the board to print, the page of dots, or the tone to play."""
    from biostation.calibration.sensors import targets
    from biostation.core.storage import write_atomically

    if file.suffix.lower() != (suffix := TARGET_SUFFIXES[kind]):
        raise InputError(f"{file} would not open under that name", f"Name a file that ends in {suffix}.")
    if kind is Target.CAMERA:
        write_atomically(file, targets.board_pdf(_board(corners, square_mm, charuco)))
    else:
        write_atomically(file, targets.dots_page() if kind is Target.GAZE else targets.tone_wav())
    _say(f"Wrote {file}.", {"file": file}, as_json)


@calibrate.command()
def history(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Every calibration of every unit, with those that failed."""
    from biostation.workflows import calibrating

    entries = calibrating.history(_folder(home))
    if as_json:
        print_json(entries)
    else:
        rows = ({**vars(entry), "drifted": ", ".join(entry.drifted)}.values() for entry in entries)
        print_table(("driver", "serial", "kind", "version", "made", "source", "state", "drifted"), map(list, rows))


@calibrate.command()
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
    from biostation.workflows.calibrating import roll_back

    version = roll_back(_folder(home), device, kind, to)
    now = f"uses version {version}" if version else "is uncorrected"
    _say(f"{device} {now}.", {"device": device, "version": version}, as_json)


@calibrate.command("export")
def export_in_use(
    device: DeviceName,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    kind: OtherKind = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a device's calibration for imucal (JSON) or OpenCV (.yml, .xml or .json)."""
    from biostation.workflows import calibrating

    calibrating.export_in_use(_folder(home), device, file, kind)
    _say(f"Wrote {file}.", {"file": file}, as_json)


@dataclass(frozen=True)
class _Request:
    device: str | None
    files: list[str] | None
    dry_run: bool
    home: Path | None
    as_json: bool
    export: Path | None = None
    second: str | None = None

    def run(self, procedure: "Procedure") -> None:
        from biostation.cli.engineer import TerminalEngineer, show
        from biostation.workflows.calibrating import calibrate_all, calibrate_from_files, calibrate_live, export

        home, device, dry_run, engineer = _folder(self.home), self.device, self.dry_run, TerminalEngineer()
        if self.files and self.second:
            raise InputError("--second names a live camera", "Give its files with --from second=PATH.")
        if self.files:
            outcome = calibrate_from_files(home, device, procedure, [*map(_source, self.files)], dry_run=dry_run)
        elif device:
            outcome = calibrate_live(home, device, procedure, engineer, second=self.second, dry_run=dry_run)
        elif self.export or self.second:
            raise InputError("--export and --second are for one device", "Name it with --device.")
        else:
            raise typer.Exit(show(calibrate_all(home, engineer, procedure, dry_run=dry_run), as_json=self.as_json))
        if self.export and outcome.calibration and outcome.passed:
            export(outcome.calibration, self.export)
            warn(f"Wrote {self.export}.")
        raise typer.Exit(show([outcome], as_json=self.as_json))


def _folder(home: Path | None) -> Path:
    from biostation.edge.verifier.home import home_folder

    return home_folder(home)


def _source(text: str) -> "Source":
    """Without a step, the file's own name is taken for it, as in quiet.wav or 600.png."""
    from biostation.calibration.sensors.procedure import Source

    label, _, path = text.partition("=") if "=" in text and not Path(text).exists() else (Path(text).stem, "", text)
    return Source(label.strip().lower(), Path(path).expanduser())


def _pair(text: str) -> tuple[int, int]:
    if not (pair := re.fullmatch(r"\s*(\d{1,5})\s*[xX*\N{MULTIPLICATION SIGN}]\s*(\d{1,5})\s*", text)):
        raise InputError(f"{text!r} is not two whole numbers", "Write them like 9x6.")
    return int(pair[1]), int(pair[2])


def _board(corners: str, square_mm: float, charuco: bool) -> "Board":
    from biostation.calibration.sensors.camera.board import Board

    return Board(*_pair(corners), square_mm, charuco)


def _say(sentence: str, facts: dict[str, object], as_json: bool) -> None:
    if as_json:
        print_json(facts)
    else:
        print(sentence)

"""`record` and `recordings`."""

import math
import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption, by_trait
from biostation.cli.output import number, print_json, print_table, progress_shown, say, warn
from biostation.core.errors import BiostationError, InputError

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")]
NewFileArgument = Annotated[Path, typer.Argument(metavar="NEW", help="The recording to make, such as walk.mcap.")]
DevicesOption = Annotated[
    list[str] | None, typer.Option("--device", metavar="NAME", help="Only this device. Repeat for more.")
]
PlainOption = Annotated[bool, typer.Option("--unencrypted", help="Let anyone who has the new file read it.")]

app = typer.Typer()
recordings = typer.Typer(name="recordings", no_args_is_help=True, help="Look into, cut, convert and replay recordings.")
app.add_typer(recordings)


@app.command()
def record(
    file: NewFileArgument,
    devices: DevicesOption = None,
    seconds: Annotated[float | None, typer.Option(metavar="N", help="Stop after this long, not at Ctrl-C.")] = None,
    unencrypted: PlainOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record the devices' wire traffic and samples into one encrypted MCAP file."""
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows.recording.taking import record

    stop = threading.Event()
    for ending in ("SIGINT", "SIGTERM", "SIGHUP"):
        signal.signal(getattr(signal, ending, signal.SIGINT), lambda *_: stop.set())  # Windows has no SIGHUP
    folder, names = home_folder(home), devices or ()
    record(folder, file, names, seconds=seconds, encrypt=not unencrypted, stopped=stop.is_set, notice=warn)
    if not _show(file, as_json):
        raise typer.Exit(BiostationError.exit_status)


@recordings.command()
def inspect(file: FileArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List a recording's devices, losses, faults and sessions."""
    _show(file, as_json)


@recordings.command()
def plot(
    file: FileArgument,
    page: Annotated[Path, typer.Argument(metavar="PAGE", help="The HTML file to write. It is not encrypted.")],
    devices: DevicesOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw each device's readings or frames."""
    from biostation.simulators.recordings import Recording, is_recording
    from biostation.workflows.recording.overview import page_of

    if is_recording(page):
        raise InputError(f"{page} is a recording, and would be overwritten", "Name an HTML file for the plots.")
    page_of(Recording(file), devices or ()).write(page)
    say(f"Wrote {page}.", {"page": page}, as_json)


@recordings.command()
def trim(
    file: FileArgument,
    new: NewFileArgument,
    from_s: Annotated[float, typer.Option("--from", metavar="SECONDS", help="From the recording's start.")] = 0,
    to_s: Annotated[float, typer.Option("--to", metavar="SECONDS", show_default="its end")] = math.inf,
    devices: DevicesOption = None,
    unencrypted: PlainOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy a stretch of a recording, or some of its devices. It also mends one that was cut off."""
    from biostation.simulators.recordings import Recording
    from biostation.simulators.recordings.trimming import trim

    trim(Recording(file), new, from_s=from_s, to_s=to_s, devices=devices or (), encrypt=not unencrypted)
    _show(new, as_json)


@recordings.command()
def export(
    file: FileArgument,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder. Its files are not encrypted.")],
    devices: DevicesOption = None,
    raw: Annotated[bool, typer.Option("--raw", help="Without the sensors' corrections.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the samples as CSV, WAV and pictures."""
    from biostation.simulators.recordings import Recording
    from biostation.workflows.recording.exchange import export

    count = export(Recording(file), folder, devices or (), raw=raw)
    say(f"Wrote {count} files into {folder}.", {"folder": folder, "files": count}, as_json)


@recordings.command("import")
def import_(
    new: NewFileArgument,
    files: Annotated[list[str], typer.Option("--from", metavar="TRAIT=FILE", help="A file or a folder. Repeatable.")],
    unencrypted: PlainOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a recording of CSV, sound and picture files."""
    from biostation.workflows.recording.exchange import import_files

    given = {trait: [Path(name).expanduser() for name in names] for trait, names in (by_trait(files) or {}).items()}
    import_files(new, given, encrypt=not unencrypted)
    _show(new, as_json)


@recordings.command()
def key(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Print the key of this file alone.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the key to all your recordings, or to one, for BIOSTATION_RECORDING_KEY on another machine."""
    from biostation.simulators.recordings import Recording
    from biostation.simulators.recordings.keys import spelled, user_key

    if (found := Recording(file).key if file else user_key()) is None:
        raise InputError(f"{file} is not encrypted", "It opens anywhere without a key.")
    say(spelled(found), {"key": spelled(found)}, as_json)


@recordings.command()
def replay(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")],
    tolerance: Annotated[float, typer.Option(metavar="N", help="Pass over smaller changes of a figure.")] = 1e-4,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run recordings through today's code, and list every changed sample, score and decision.

    With --home, that home lends its models and the clients whose enrolment is not recorded. It is not changed.
    """
    from biostation.workflows.recording.regression import replay_all

    with progress_shown() as progress:
        found = replay_all(files, home=home, tolerance=tolerance, progress=progress)
    if as_json:
        print_json(found)
    else:
        if found.changes:
            rows = ([_cell(cell) for cell in vars(change).values()] for change in found.changes)
            print_table(("file", "in", "what", "recorded", "now"), rows)
        print(f"Devices replayed: {found.devices}. Sessions: {found.sessions}. Changes: {len(found.changes)}.")
    if found.changes:
        raise typer.Exit(1)


def _cell(value: object) -> str:
    return number(value, ".6g") if isinstance(value, float | None) else str(value)


def _show(file: Path, as_json: bool) -> bool:
    """Returns whether the recording is free of faults."""
    from biostation.simulators.recordings import Recording
    from biostation.workflows.recording.overview import overview, rate_shown

    found = overview(Recording(file))
    faults = [f"{device['name']}: {fault}" for device in found.devices for fault in dict.fromkeys(device["faults"])]
    if as_json:
        print_json(found)
        return not faults
    state = ("encrypted" if found.encrypted else "NOT encrypted") + ("" if found.complete else ", cut off")
    print(f"{found.file}: {found.duration_s:.1f} s from {found.began}, {state}")
    keys = ("name", "driver", "device_model", "serial_number", "readings", "rate_hz", "lost", "gaps", "replays")
    headings = ("device", "driver", "model", "serial", "readings", "a second", "lost", "gaps", "replays", "corrected")
    shown = (device | {"rate_hz": rate_shown(device)} for device in found.devices)
    rows = ([*(_cell(each[key]) for key in keys), "yes" if each["correction"] else "no"] for each in shown)
    print_table(headings, rows)
    for session in found.sessions:
        print("At {at_s:.1f} s: {kind} {client}: {result}".format_map(session))
    for fault in faults:
        print(f"Fault of {fault}")
    return not faults

"""`central`: one vault for many stations."""

import getpass
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.cli.guards import YesOption, confirm
from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, print_table, progress_shown, warn
from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.central.access import Access
    from biostation.central.centre import Centre

app = typer.Typer(name="central")

StationArgument = Annotated[str, typer.Argument(metavar="STATION", help="Letters, digits, - and _.")]


@app.callback(invoke_without_command=True)
def work(
    context: typer.Context,
    traits: Annotated[
        list[str] | None, typer.Option("--warm", metavar="TRAIT", help="Rehearse only these at the start. Repeatable.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """The central service. Alone, it runs one worker until it is stopped. Start with `central trial`."""
    context.obj = home
    if context.invoked_subcommand is None:
        with _serving(home) as folder:
            from biostation.workflows.central.running import run_worker

            run_worker(folder, traits or (), partial(_announce, as_json))


@app.command()
def trial(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Install RabbitMQ and MongoDB if need be, and run a test centre on loopback until it is stopped."""
    with _serving(home) as folder:
        from biostation.central.servers.site import Plan, Ports
        from biostation.workflows.central.running import run_trial

        run_trial(folder, Plan(ports=Ports.free()), warn, partial(_announce, as_json))


@app.command()
def init(
    host: Annotated[str, typer.Option(metavar="NAME", help="By which the stations reach this machine.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a live centre: certificates, accounts, the servers' configuration and the vault."""
    with _serving(home) as folder:
        from biostation.central.servers.site import Plan
        from biostation.core.validation import validated
        from biostation.workflows.central.running import make_centre

        key_file = make_centre(folder, validated(Plan, {"host": host}, "--host"), notice=warn)
    _tell(as_json, "Start its servers and workers next.", home=folder, key_file=key_file)


@app.command()
def servers(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Run the centre's RabbitMQ and MongoDB until they are stopped."""
    with _serving(home) as folder:
        from biostation.workflows.central.running import run_servers

        run_servers(folder, warn, partial(_announce, as_json))


@app.command()
def housekeeping(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Apply retention, anchor the audit trail and make backups, until it is stopped. A centre needs exactly one."""
    with _serving(home) as folder:
        from biostation.workflows.central.running import run_housekeeping

        run_housekeeping(folder, partial(_announce, as_json))


@app.command()
def add(
    station: StationArgument,
    to: Annotated[Path, typer.Option(metavar="FILE", help="A new file for its credential.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a station its identity and its account."""
    with _centre(home) as centre:
        from biostation.workflows.central.stations import add_station

        add_station(centre, station, to)
    advice = f"Added {station}. At the station, run `biostation central join {to}`, and then delete the file."
    _tell(as_json, advice, station=station, credential=to)


@app.command()
def join(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `central add`.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """At a station: join the centre that gave this credential."""
    from biostation.edge.verifier.home import Home, home_folder
    from biostation.workflows.central import joining

    credential = joining.read_credential(file)
    opened = Home.open(home_folder(home), notice=warn)
    with opened.vault:
        joining.join(opened, credential)
    advice = f"Joined {credential.host} as {credential.station}. Delete {file}, and restart the station if it runs."
    _tell(as_json, advice, station=credential.station, host=credential.host)


@app.command()
def revoke(
    station: StationArgument, yes: YesOption = False, home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """Shut a station out at once."""
    with _centre(home) as centre:
        confirm(f"Shut {station} out?", yes)
        centre.roster.revoke(station, getpass.getuser())
    _tell(as_json, f"Revoked {station}.", revoked=station)


@app.command("move-in")
def move_in(
    station_home: Annotated[Path, typer.Argument(metavar="DIR", help="The home of a station that is stopped.")],
    key_file: Annotated[Path | None, typer.Option(metavar="FILE", help="The key of that station's vault.")] = None,
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move a station's clients into the centre, with their consents and history."""
    with _centre(home) as centre:
        from biostation.workflows.central import stations

        confirm(f"Move the clients here, and erase them from {station_home}?", yes)
        with progress_shown() as progress:
            moved = stations.move_in(centre, station_home, key_file, progress)
    summary = f"Moved {len(moved.moved)}; {len(moved.already_there) + len(moved.erased_there)} had been moved before."
    _tell(as_json, summary, **vars(moved))
    if moved.name_taken:
        warn(f"These stay at the station, since the centre has others by their names: {', '.join(moved.name_taken)}")
        raise typer.Exit(1)


@app.command()
def fleet(
    days: Annotated[int, typer.Option(min=1, max=90, help="Count this many days, today included.")] = 7,
    page: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Each station's health, versions, calibration age and refusal rate. Exit status 1 if any needs attention."""
    with _centre(home) as centre:
        from biostation.workflows.central.fleet import survey
        from biostation.workflows.central.fleet_page import HEADINGS, fleet_page, overview

        branches = survey(centre, days)
    if page:
        fleet_page(branches, days).write(page)
    if as_json:
        print_json(branches)
    else:
        print_table(HEADINGS, map(overview, branches))
        for branch in (branch for branch in branches if branch.problems):
            warn(f"{branch.station}: {'; '.join(branch.problems)}")
    raise typer.Exit(int(not all(branch.well for branch in branches)))


def _tell(as_json: bool, plain: str, **facts: object) -> None:
    print_json(facts) if as_json else print(plain)


def _announce(as_json: bool, access: "Access") -> None:
    address = f"{access.host}:{access.mqtt_port}"
    print(json.dumps({"ready": True, "mqtt": address}) if as_json else f"Ready. Stations reach {address}.", flush=True)


@contextmanager
def _centres_libraries(home: Path | None) -> Iterator[Path]:
    from biostation.edge.verifier.home import home_folder

    try:
        yield home_folder(home).absolute()
    except ModuleNotFoundError as error:
        raise InputError(f"The centre needs {error.name}", "Install biostation with its extra `central`.") from None


@contextmanager
def _serving(home: Path | None) -> Iterator[Path]:
    from biostation.workflows.service.journal import start_logging

    start_logging()
    with _centres_libraries(home) as folder:
        yield folder


@contextmanager
def _centre(home: Path | None) -> Iterator["Centre"]:
    with _centres_libraries(home) as folder:
        from biostation.central.centre import Centre

        with Centre.open(folder) as centre:
            yield centre

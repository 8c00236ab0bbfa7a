"""`enrol`, `verify` and `identify`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import biostation
from biostation.cli.decisions import print_decision
from biostation.cli.options import ClientArgument, HomeOption, JsonOption, by_trait
from biostation.cli.output import print_json, print_table, warn
from biostation.core.errors import BiostationError, InputError

if TYPE_CHECKING:
    from biostation.edge.station.attendant import Attendant
    from biostation.workflows.recording.sessions import SessionRecorder
    from biostation.workflows.station import Station

FromOption = Annotated[
    list[str] | None,
    typer.Option("--from", metavar="TRAIT=FILE", help="Use a file, not the devices. Repeat for each file."),
]
TraitsOption = Annotated[
    list[str] | None,
    typer.Option("--trait", metavar="NAME", help="Capture only this trait or device. Repeat for more."),
]
ActivityOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="standard (the default), high, critical, or one of station.toml.")
]
RecordOption = Annotated[
    Path | None,
    typer.Option("--record", metavar="FILE", help="Keep the samples and the outcome, encrypted, for replay."),
]

app = typer.Typer()


@app.command()
def enrol(
    client: ClientArgument,
    files: FromOption = None,
    traits: TraitsOption = None,
    id_checked: Annotated[bool, typer.Option("--id-checked", help="You have checked the client's ID.")] = False,
    consent: Annotated[bool, typer.Option("--consent", help="The client consents to these traits' use.")] = False,
    add: Annotated[bool, typer.Option("--add", help="Add traits or newer models to an enrolled client.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Destroy all of the client's present templates.")] = False,
    calibration_consent: Annotated[
        bool, typer.Option("--calibration-consent", help="The client also lets their scores be kept to calibrate on.")
    ] = False,
    distinct: Annotated[bool, typer.Option("--distinct", help="They only look like another client.")] = False,
    operator: Annotated[str | None, typer.Option(metavar="NAME", help="Who enrols. Default: your login.")] = None,
    record: RecordOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Enrol a client, from the devices or from files."""
    if add and replace:
        raise InputError("--add and --replace contradict each other", "Give one of them.")
    samples = by_trait(files, traits, record)
    with _station(home, record) as station:
        enrolment = station.enrol(
            client,
            samples,
            id_checked=id_checked,
            consent=consent,
            mode="add" if add else "replace" if replace else "new",
            operator=operator,
            calibration_consent=calibration_consent,
            distinct=distinct,
            traits=traits or (),
            attendant=None if samples else _terminal(),
        )
    if as_json:
        return print_json(enrolment)
    print(f"Enrolled {enrolment.client}{' (test home)' if enrolment.test else ''}.")
    if enrolment.duplicate_check == "inconclusive":
        warn("These traits and calibrations cannot show whether this person is enrolled under another name too.")
    rows = ((each.trait, each.samples, f"{each.quality:.2f}", each.model_id) for each in enrolment.traits)
    return print_table(("trait", "samples", "quality", "model"), rows)


@app.command()
def verify(
    client: ClientArgument,
    files: FromOption = None,
    traits: TraitsOption = None,
    activity: ActivityOption = None,
    id_checked: Annotated[
        bool, typer.Option("--id-checked", help="In shadow mode: you know that it is the client, so the scores count.")
    ] = False,
    record: RecordOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Verify a client by any of their traits: accept, retry or refer."""
    samples = by_trait(files, traits, record)
    with _station(home, record) as station:
        attendant = None if samples else _terminal()
        decision = station.verify(client, samples, activity=activity, traits=traits or (), attendant=attendant)
    if id_checked:
        with biostation.Station(home) as station:
            station.vouch(decision)
    (print_json if as_json else print_decision)(decision)
    if not decision.accepted:
        raise typer.Exit(BiostationError.exit_status if decision.station_at_fault else 1)


@app.command()
def identify(
    files: FromOption = None,
    traits: TraitsOption = None,
    activity: ActivityOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find out which client this is, if any."""
    samples = by_trait(files, traits)
    with biostation.Station(home, notice=warn) as station:
        attendant = None if samples else _terminal()
        found = station.identify(samples, activity=activity, traits=traits or (), attendant=attendant)
    if as_json:
        print_json({"client": found.client, **vars(found)})
    elif found.decision:
        print_decision(found.decision)
    else:
        print(f"REFER, of {found.searched} clients: {found.explanation}", *found.matches, sep="\n")
    if not found:
        raise typer.Exit(1)


@contextmanager
def _station(home: Path | None, record: Path | None) -> Iterator["Station | SessionRecorder"]:
    with biostation.Station(home, notice=warn) as station:
        if record is None:
            yield station
            return
        from biostation.workflows.recording.sessions import SessionRecorder

        with SessionRecorder(station, record) as recorder:
            yield recorder


def _terminal() -> "Attendant":
    from biostation.cli.terminal import TerminalAttendant

    return TerminalAttendant()

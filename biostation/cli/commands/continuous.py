"""`continuous`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

import biostation
from biostation.cli.options import ClientArgument, HomeOption, JsonOption
from biostation.cli.output import print_json, warn
from biostation.core.errors import InputError

app = typer.Typer(name="continuous", no_args_is_help=True, help="Keep trusting the hip unit's wearer by their walk.")


@app.command()
def learn(
    client: ClientArgument,
    files: Annotated[
        list[Path] | None, typer.Option("--from", metavar="FILE", help="A recorded walk. Repeat for more.")
    ] = None,
    minutes: Annotated[float, typer.Option(min=1, max=1440, help="How long the client wears the unit.")] = 3,
    consent: Annotated[bool, typer.Option("--consent", help="The client consents to being followed.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn how a client walks. See that nobody else wears the unit meanwhile."""
    from biostation.workflows.continuous import Wearer

    with biostation.Station(home, notice=warn) as station:
        wearer = Wearer(station, client)
        if consent and not files:
            warn(f"Walk as usual for {minutes:g} minutes, on stairs too if you use them.")
        habits = wearer.learn(files or (), consent=consent, minutes=minutes)
    if as_json:
        return print_json({"ways": len(habits.ways), "walking_s": habits.walking_s, "steady": habits.recognised_share})
    return print(f"Learnt {len(habits.ways)} way(s) of walking from {habits.walking_s:.0f} s of it.")


@app.command()
def follow(
    client: ClientArgument,
    file: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="A recording of the unit.")] = None,
    fingerprints: Annotated[
        list[Path] | None, typer.Option("--fingerprint", metavar="FILE", help="With --from, one for each request.")
    ] = None,
    minutes: Annotated[float, typer.Option(min=0, help="Stop after this long.", show_default=False)] = math.inf,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print each change of trust. It begins with a fingerprint, and asks for another whenever trust is lost."""
    from biostation.cli.terminal import TerminalAttendant
    from biostation.edge.verifier.continuous.trust import Cause
    from biostation.workflows.continuous import Wearer

    if bool(file) != bool(fingerprints):
        raise InputError("--from and --fingerprint go together", "Give both, or neither to use the devices.")
    cause, start_s = None, None
    with biostation.Station(home, notice=warn) as station:
        wearer = Wearer(station, client, None if file else TerminalAttendant())
        for event in wearer.follow(file, fingerprints or (), minutes=minutes):
            start_s = event.time_s if start_s is None else start_s  # the unit's clock may stand anywhere
            line = f"{event.time_s - start_s:8.1f} s  {'trusted' if event.trusted else 'NOT TRUSTED'}: {event.cause}"
            print(json.dumps(vars(event)) if as_json else line, flush=True)
            cause = event.cause
    if cause is not Cause.STREAM_ENDED:
        raise typer.Exit(1)

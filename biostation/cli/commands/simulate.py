"""`simulate`."""

import math
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_table, warn
from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.workflows.simulation.control import Simulation

FAULTS = (
    "unplug, stall, drop, burst, duplicate, reorder, corrupt, freeze, saturate, noise, bias, skew, wrap, slow-start, "
    "denied or busy."
)

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="simulate")


@group.callback(invoke_without_command=True)
def simulate(
    context: typer.Context,
    device: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A device of station.toml, or a driver. Repeatable. Default: all devices."),
    ] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="People from TRAIT/PERSON/FILE.")] = None,
    recording: Annotated[Path | None, typer.Option(metavar="FILE", help="The person of a recording.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Stream the recording's own bytes, without faults.")] = False,
    speed: Annotated[float | None, typer.Option(help="How many times real time; inf is flat out. Default: 1.")] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Start again when the recordings run out.")] = False,
    seed: Annotated[int | None, typer.Option(help="Of the synthetic people, the noise and the faults.")] = None,
    script: Annotated[Path | None, typer.Option(metavar="FILE", help="Run this fault script from the start.")] = None,
    seconds: Annotated[float, typer.Option(min=0, show_default=False, help="End by itself after this.")] = math.inf,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve simulated devices to a station in another process, until stopped. Its commands steer it meanwhile."""
    context.obj = home
    if context.invoked_subcommand:
        return
    if data and recording:
        raise InputError("--data and --recording are both given", "Choose one.")
    if data and not data.is_dir():
        raise InputError(f"{data} is not a folder", "Name one that is laid out as TRAIT/PERSON/FILE.")
    from biostation.workflows.simulation.control import simulating

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        simulating(home, device or (), source=data or recording, speed=speed, seed=seed, loop=loop, exact=exact) as run,
    ):
        if script:
            run.run(script)
        _show(run, as_json)
        warn(f"Ready. Start the station now, with --home {run.home}. Ctrl-C unplugs these devices.")
        ends_s = time.monotonic() + seconds
        while (left_s := ends_s - time.monotonic()) > 0:
            time.sleep(min(left_s, 3600))


@group.command()
def present(
    person: Annotated[str, typer.Argument(metavar="PERSON", help="A number from 1, or nobody.")],
    now: Annotated[bool, typer.Option("--now", help="Use every device once, without being asked.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Choose who answers the station's requests."""
    if not (person.isdecimal() and len(person) < 10) and person.lower() != "nobody":
        raise InputError(f"There is no person {person!r}", "Give a number from 1, or nobody.")
    (simulation := _running(home)).present(int(person) if person.isdecimal() else None)
    if now:
        simulation.perform()
    _show(simulation, as_json)


@group.command()
def fault(
    device: Annotated[str, typer.Argument(metavar="DEVICE")],
    kind: Annotated[str, typer.Argument(metavar="FAULT", help=FAULTS)],
    size: Annotated[
        float | None, typer.Option(help="A share of the packets, seconds, ppm or the signal's unit.")
    ] = None,
    for_s: Annotated[float | None, typer.Option("--for", metavar="SECONDS", help="Default: until restored.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a simulated device a fault."""
    (simulation := _running(home)).inject(device, kind, size, for_s=for_s)
    _show(simulation, as_json)


@group.command("script")
def run_script(
    file: Annotated[Path, typer.Argument(metavar="FILE")], home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """Run a fault script, timed from now."""
    (simulation := _running(home)).run(file)
    _show(simulation, as_json)


@group.command()
def restore(
    device: Annotated[str | None, typer.Argument(metavar="[DEVICE]", help="Default: all.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """End the faults, and those still to come."""
    (simulation := _running(home)).restore(device)
    _show(simulation, as_json)


@group.command()
def status(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show who is at the desk, the simulated devices and their faults."""
    _show(_running(home), as_json)


def _running(home: Path | None) -> "Simulation":
    from biostation.workflows.simulation.control import Simulation

    return Simulation(home)


def _show(simulation: "Simulation", as_json: bool) -> None:
    """JSON is one line, so that a script can wait for it."""
    status = simulation.status()
    if as_json:
        print(status.model_dump_json(), flush=True)
        return
    rows = [
        (name, each.driver, ", ".join(each.faults) or "-", each.to_come or "-") for name, each in status.devices.items()
    ]
    print_table(["device", "driver", "faults", "to come"], rows)
    print(f"At the desk: {f'person {status.person} of {status.people}' if status.person else 'nobody'}", flush=True)

"""`try`."""

import sys
from typing import Annotated

import typer

import biostation
from biostation.cli.decisions import print_decision
from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, warn

app = typer.Typer()


@app.command("try")
def try_it(
    camera: Annotated[str | None, typer.Option(metavar="DEVICE", help="Another camera's number or path.")] = None,
    microphone: Annotated[str | None, typer.Option(metavar="DEVICE", help="Another microphone's name.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Enrol and verify with this computer's webcam and microphone, then let a friend try. Nothing is kept."""
    warn("First you are enrolled: three looks at the camera and three sentences. Nothing is kept.")
    from biostation.cli.terminal import TerminalAttendant
    from biostation.workflows.tryout import laptop_desk, tryout

    decisions: list[biostation.Decision] = []
    with tryout(laptop_desk(camera, microphone), TerminalAttendant(), home, warn) as verify:
        warn("Enrolled. Now see whether you are recognised.")
        while not decisions or _wants_another_turn():
            decisions.append(verify())
            if not as_json:
                print_decision(decisions[-1])
    if as_json:
        print_json(decisions)
    if not decisions[0].accepted:
        raise typer.Exit(1)


def _wants_another_turn() -> bool:
    warn("Press Enter to try again or to let a friend try; q and Enter to stop.")
    return sys.stdin.readline() == "\n"

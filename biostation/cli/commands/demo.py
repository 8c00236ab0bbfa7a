"""`demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import number, print_json, print_table, progress_shown, warn
from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.workflows.demo.play import DemoReport

CAVEATS = {
    "synthetic": "The people are synthetic and the devices simulated. Nothing was kept.",
    "chimeric": (
        "Each person is a chimera of unrelated real people, and the motion pen's signals are derived from a tablet.\n"
        "These counts are no error rate: the starter thresholds were fitted on the public sets. Nothing was kept."
    ),
}

app = typer.Typer()


@app.command()
def demo(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Play real recordings, laid out as TRAIT/PERSON/FILE.")
    ] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Run the service, with its screens, MQTT and HTTP.")] = False,
    speed: Annotated[float, typer.Option(min=0.1, help="With --serve: how many times real time.")] = 2.0,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Watch a simulated station enrol, accept and refer. It keeps nothing, unless --serve is given a --home."""
    warn("Starting the simulated devices. The first run also compiles the kernels, which takes up to a minute.")
    if serve:
        if data:
            raise InputError("--serve has only synthetic people", "Leave --data out.")
        _serve(home, speed, as_json)
        return
    from biostation.workflows.demo.play import run_demo

    with progress_shown() as progress:
        report = run_demo(data, progress=progress, notice=warn)
    (print_json if as_json else _print_report)(report)
    if not report.passed:
        raise typer.Exit(1)


def _serve(home: Path | None, speed: float, as_json: bool) -> None:
    from biostation.workflows.demo.serve import serving_demo

    with serving_demo(home, speed) as served:
        console = served.service.console
        if as_json:
            screens = {"operator_screen": console.url, "client_screen": console.client_screen_url}
            print_json(screens | {name: getattr(served, name) for name in ("operator", "password", "credential")})
        else:
            print(f"Operator's screen  {console.url}  (sign in as {served.operator}, password {served.password})")
            print(f"Client's screen    {console.client_screen_url}")
            print(f"MQTT               127.0.0.1:{served.service.mqtt.port}  (--json prints a teller's credential)")
            print("The devices are simulated and the people synthetic. Ctrl-C stops the station.")
        sys.stdout.flush()
        served.service.serve_forever()


def _print_report(report: "DemoReport") -> None:
    for client, devices in report.enrolled.items():
        print(f"Enrolled {client} through {', '.join(devices)}")
    print("\nEvidence is in log odds: above 0 speaks for the claim, below 0 against it.\n")
    traits = sorted({result.trait for attempt in report.attempts for result in attempt.decision.traits})
    rows = []
    for attempt in report.attempts:
        decision = attempt.decision
        evidence = {result.trait: result.evidence for result in decision.traits}
        figures = [*map(evidence.get, traits), decision.evidence, decision.threshold]
        verdict = decision.outcome.upper() + ("" if decision.accepted else f" ({decision.reason})")
        rows.append([decision.client, attempt.role, *(number(figure, "+.1f") for figure in figures), verdict])
    print_table(["claims to be", "is", *traits, "fused", "needs", "decision"], rows)
    print()
    for role, tally in report.tallies.items():
        wrong = "not accepted" if role == "client" else "accepted"
        print(f"{role.capitalize()}s {wrong}: {tally.errors} of {tally.attempts}")
    print(f"\n{CAVEATS[report.people]}")

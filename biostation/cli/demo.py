"""`demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import number, print_json, print_table, progress_shown, warn

if TYPE_CHECKING:
    from biostation.workflows.demo.play import DemoReport

CAVEATS = {
    "synthetic": "The people are synthetic and the devices simulated. Nothing was kept.",
    "chimeric": (
        "Each person is a chimera of unrelated real people, and the motion pen's signals are derived from a tablet.\n"
        "These counts are no error rate: the starter thresholds were fitted on the public sets. Nothing was kept."
    ),
}


def demo(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Play real recordings, laid out as TRAIT/PERSON/FILE.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Watch a simulated station enrol, accept and refer. It leaves your home untouched."""
    warn("Starting the simulated devices. The first run also compiles the kernels, which takes up to a minute.")
    from biostation.workflows.demo.play import run_demo

    with progress_shown() as progress:
        report = run_demo(data, progress=progress, notice=warn)
    (print_json if as_json else _print_report)(report)
    if not report.passed:
        raise typer.Exit(1)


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

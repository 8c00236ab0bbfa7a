"""`evaluate` and `fusion`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import biostation
from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, print_table, progress_shown, warn
from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.workflows.evaluation import Evaluation

SHOWN_METHODS = 10

app = typer.Typer()
fusion = typer.Typer(no_args_is_help=True, help="List the fusion methods, and install a report's choice.")
app.add_typer(fusion, name="fusion")


@app.command()
def evaluate(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="A score file, NAME=FILE, TRAIT=FOLDER or a folder of traits."),
    ],
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML report, and its rules.")] = None,
    fmr: Annotated[
        float | None, typer.Option(metavar="RATE", help="The target. Default: the home's activity's.")
    ] = None,
    threshold: Annotated[float | None, typer.Option(metavar="SCORE", help="Also count the errors here.")] = None,
    method: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Try only this method. Repeatable.")] = None,
    impostors: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="PyEER's impostor scores, once for each genuine SOURCE.")
    ] = None,
    true_pairs: Annotated[Path | None, typer.Option(metavar="FILE", help="PyEER's genuine pairs of searches.")] = None,
    distances: Annotated[bool, typer.Option("--distances", help="In the files, lower is more alike.")] = False,
    failure_score: Annotated[float | None, typer.Option(metavar="SCORE", help="It marks a failure to acquire.")] = None,
    chimeric: Annotated[bool, typer.Option("--chimeric", help="Pair unrelated people by their order.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure error rates, rank the fusion methods, and choose one for a station."""
    with progress_shown() as progress:
        evaluation = biostation.evaluate(
            *sources,
            impostors=impostors or (),
            true_pairs=true_pairs,
            report=report,
            fmr=fmr,
            threshold=threshold,
            methods=method or (),
            distances=distances,
            failure_score=failure_score,
            chimeric=chimeric,
            home=home,
            progress=progress,
            notice=warn,
        )
    (print_json if as_json else _print_evaluation)(evaluation)


@fusion.command("list")
def list_methods(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List every method, and whether this station can use it."""
    statuses = biostation.list_fusion(home)
    if as_json:
        print_json(statuses)
    else:
        print_table(("method", "family", "at this station"), ((s.name, s.family, s.station) for s in statuses))


@fusion.command()
def install(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The .fusion file that lies beside a report.")],
    method: Annotated[str | None, typer.Option(metavar="NAME", help="This method, not the report's choice.")] = None,
    trait: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=TRAIT", help="The trait behind a column's name. Repeatable.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a report's chosen method this station's rule."""
    if wrong := [pair for pair in trait or () if "=" not in pair]:
        raise InputError(f"--trait {wrong[0]} names no column", "Write it as COLUMN=TRAIT.")
    traits = dict(pair.rsplit("=", 1) for pair in trait or ())
    installed = biostation.install_fusion(file, method=method, traits=traits, home=home, notice=warn)
    if as_json:
        print_json(installed)
        return
    print(f"The rule is now {installed.rule}. A running service uses it once restarted.")
    if installed.sources:
        print(f"It joins {', '.join(installed.sources)}. With any other trait, the likelihood ratio decides.")


def _print_evaluation(evaluation: "Evaluation") -> None:
    from biostation.calibration.evaluation import pages

    comparison, tables = evaluation.fusion, [pages.matcher_table(evaluation.matchers, evaluation.target_fmr)]
    if given := pages.threshold_table(evaluation.matchers):
        tables.append(given)
    if comparison:
        tables += [
            pages.ranking_table(comparison, evaluation.target_fmr, SHOWN_METHODS),
            pages.outcome_table(comparison),
        ]
    for table in tables:
        print_table(table.headings, table.rows)
        print()
    if comparison:
        print(f"Chosen for a station: {comparison.chosen}.")
    print(f"Wrote {evaluation.report}." if evaluation.report else "Add --report FILE.html for all figures and plots.")
    if evaluation.fusion_file:
        print(f"To install the choice: {pages.install_command(str(evaluation.fusion_file))}")
    for note in evaluation.notes:
        warn(note)

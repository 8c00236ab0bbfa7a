"""`train` and `models`."""

from pathlib import Path
from typing import Annotated

import typer

import biostation
from biostation.cli.options import HomeOption, JsonOption, MatcherOption, TraitArgument
from biostation.cli.output import print_json, print_table, progress_shown, say, warn

app = typer.Typer()
models = typer.Typer(no_args_is_help=True, help="List the matchers, and fetch neural models.")
app.add_typer(models, name="models")


@app.command()
def train(
    trait: TraitArgument,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="One subfolder of files for each person.")],
    device_model: Annotated[str, typer.Option(metavar="NAME", help="The device that recorded the files.")] = "file",
    thresholds_only: Annotated[bool, typer.Option("--thresholds-only", help="Keep the background model.")] = False,
    matcher: MatcherOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a trait's background model and thresholds to a folder of people."""
    with progress_shown() as progress:
        training = biostation.train(
            trait,
            folder,
            home=home,
            matcher=matcher,
            device_model=device_model,
            thresholds_only=thresholds_only,
            progress=progress,
            notice=warn,
        )
    if as_json:
        print_json(training)
        return
    print(f"{'Trained and calibrated' if training.new_background else 'Calibrated'} {training.model_id}.")
    print(
        f"{training.people} people, {training.genuine_trials} genuine and {training.impostor_trials} impostor trials: "
        f"EER {training.equal_error_rate:.2%}. Alone, the trait supports an FMR down to {training.lowest_fmr:.2g}."
    )


@models.command("list")
def list_models(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List each trait's matchers, and the model that each would enrol with."""
    statuses = biostation.list_models(home)
    if as_json:
        print_json(statuses)
    else:
        rows = ((s.trait, s.matcher, s.model_id or "not installed", "yes" if s.default else "") for s in statuses)
        print_table(("trait", "matcher", "model", "default"), rows)


@models.command()
def fetch(
    folder: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="Take the files from a folder, not from the hub.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Install YuNet and SFace from the Hugging Face hub, checked against pinned checksums."""
    with progress_shown() as progress:
        fetched = biostation.fetch_models(folder, home=home, progress=progress, notice=warn)
    say(
        f"Installed {', '.join(fetched)}. New enrolments use it; enrolled clients keep their present model.",
        {"fetched": fetched},
        as_json,
    )

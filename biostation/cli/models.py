"""`train`."""

from pathlib import Path
from typing import Annotated

import typer

import biostation
from biostation.cli.options import HomeOption, JsonOption, MatcherOption, TraitArgument
from biostation.cli.output import print_json, progress_shown, warn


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

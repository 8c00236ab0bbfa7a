"""The options that all kinds share decide whether a calibration is live or from files, and of which devices."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from biostation.cli.output import warn
from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.calibration.sensors.procedure import Procedure, Source


@dataclass(frozen=True)
class Request:
    device: str | None
    files: list[str] | None
    dry_run: bool
    home: Path | None
    as_json: bool
    export: Path | None = None
    second: str | None = None

    def run(self, procedure: "Procedure") -> None:
        from biostation.cli.commands.calibrate.engineer import TerminalEngineer, show
        from biostation.edge.verifier.home import home_folder
        from biostation.workflows.calibrating import calibrate_all, calibrate_from_files, calibrate_live, export

        home, device, dry_run, engineer = home_folder(self.home), self.device, self.dry_run, TerminalEngineer()
        if self.files and self.second:
            raise InputError("--second names a live camera", "Give its files with --from second=PATH.")
        if self.files:
            outcome = calibrate_from_files(home, device, procedure, [*map(_source, self.files)], dry_run=dry_run)
        elif device:
            outcome = calibrate_live(home, device, procedure, engineer, second=self.second, dry_run=dry_run)
        elif self.export or self.second:
            raise InputError("--export and --second are for one device", "Name it with --device.")
        else:
            raise typer.Exit(show(calibrate_all(home, engineer, procedure, dry_run=dry_run), as_json=self.as_json))
        if self.export and outcome.calibration and outcome.passed:
            export(outcome.calibration, self.export)
            warn(f"Wrote {self.export}.")
        raise typer.Exit(show([outcome], as_json=self.as_json))


def _source(text: str) -> "Source":
    """Without a step, the file's own name is taken for it, as in quiet.wav or 600.png."""
    from biostation.calibration.sensors.procedure import Source

    label, _, path = text.partition("=") if "=" in text and not Path(text).exists() else (Path(text).stem, "", text)
    return Source(label.strip().lower(), Path(path).expanduser())

"""`backup` and `restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biostation.cli.guards import confirm, existing_home
from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, say, warn
from biostation.core.errors import InputError

app = typer.Typer()


@app.command()
def backup(
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: the folder under [backups].")] = None,
    forget: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Make none, and stop updating the list of removals in DIR.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Back up the vault, configuration, models and calibrations. The station may be running."""
    from biostation.workflows.backups.making import forget_folder, make_backup, out_of_reach

    with existing_home(home) as opened:
        if forget:
            forget_folder(opened.vault, forget)
            result: object = {"forgotten": forget}
            told = f"The backups in {forget} will not learn of later erasures. Destroy them."
        else:
            result = made = make_backup(opened, to)
            told = f"Wrote {made.file} ({made.size_bytes / 1e6:.1f} MB). A restore needs the .removals file beside it."
            if problem := out_of_reach(opened, made.file.parent):
                warn(str(problem))
    say(told, result, as_json)


@app.command()
def restore(
    source: Annotated[
        Path, typer.Argument(metavar="BACKUP", help="A .backup file, or a folder to take the newest of.")
    ],
    recovery_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The file that holds it. Default: ask for the key.")
    ] = None,
    lists: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Another folder with lists of removals. Repeatable.")
    ] = None,
    no_later_removals: Annotated[
        bool, typer.Option("--no-later-removals", help="Vouch that nothing was erased after the lists were written.")
    ] = False,
    key_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where this machine keeps the master key. It is made if missing."),
    ] = None,
    database: Annotated[
        str | None, typer.Option(metavar="URL", envvar="BIOSTATION_DATABASE", help="An empty MongoDB database to fill.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a home from a backup, leaving out what has been erased or withdrawn since."""
    from biostation.edge.vault.recovery import RecoveryKey
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows.backups import restoring

    if not (recovery_key or sys.stdin.isatty()):
        raise InputError("There is no terminal on which to ask for the recovery key", "Give --recovery-key FILE.")
    key = RecoveryKey.read(recovery_key) if recovery_key else RecoveryKey.parse(typer.prompt("Recovery key", err=True))
    restored = restoring.restore(
        source,
        key,
        home_folder(home),
        confirm=lambda question: confirm(question, no_later_removals, "--no-later-removals"),
        list_folders=lists or (),
        key_file=key_file,
        url=database,
    )
    if as_json:
        print_json(restored)
        return
    print(f"Restored the backup of {restored.made_at}. Clients: {restored.clients}.")
    print(f"Erasures and other removals carried out again: {restored.removals_applied}.")
    print(f"The master key is {restored.key_file}. On new hardware, run `biostation setup` next.")

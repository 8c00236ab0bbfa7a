"""`keys`: the master key and the recovery key."""

from typing import Annotated

import typer

from biostation.cli.guards import YesOption, confirm, existing_home
from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, progress_shown, say, warn

app = typer.Typer(name="keys", no_args_is_help=True, help="Rotate the master key, and make a recovery key.")


@app.command()
def show(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show which keys are in use. No secret is printed."""
    from biostation.edge.vault.rotation import key_status

    with existing_home(home) as opened:
        status = key_status(opened.vault)
    if as_json:
        print_json(status)
        return
    print(f"Master key: {status.key_file}, generation {status.generation}")
    print(f"Recovery key: {status.recovery_key_id or 'none. Make one with `biostation keys recovery`.'}")
    if status.rotation_unfinished:
        print("A rotation was cut short. Run `biostation keys rotate` again.")


@app.command()
def rotate(
    signing: Annotated[
        bool,
        typer.Option(
            "--signing",
            help="After a leak: new signing keys too. Applications need them, and a centre's stations must join anew.",
        ),
    ] = False,
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace the master key. Nobody has to enrol again."""
    from biostation.edge.vault.rotation import rotate_key

    with existing_home(home) as opened:
        confirm(f"Replace the key in {opened.vault.key_file}?", yes)
        with progress_shown() as progress:
            rotation = rotate_key(opened.vault, new_secrets=signing, progress=progress)
    if as_json:
        print_json(rotation)
        return
    print(f"{rotation.key_file} holds key {rotation.generation}. Clients sealed under it: {rotation.clients}.")
    print("Restart the service, or start it again.")
    print(f"Destroy {rotation.old_key_file}, unless another home uses that key. Backups do not need it.")


@app.command()
def recovery(yes: YesOption = False, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Make the recovery key, which alone opens backups, and print it once."""
    from biostation.edge.vault.recovery import has_recovery_key, make_recovery_key

    with existing_home(home) as opened:
        if has_recovery_key(opened.vault):
            confirm("Earlier backups will still need the present recovery key. Make a new one?", yes)
        key = make_recovery_key(opened.vault)
    warn("Keep this key off the station and apart from its backups. It cannot be shown again.")
    say(key, {"recovery_key": key}, as_json)

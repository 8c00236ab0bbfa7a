"""`clients`: the client's data rights."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import biostation
from biostation.cli.options import ClientArgument, HomeOption, JsonOption
from biostation.cli.output import print_json, print_table, warn
from biostation.core.errors import InputError

app = typer.Typer(name="clients", no_args_is_help=True, help="List, show, export and erase clients.")


@app.command("list")
def list_clients(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the enrolled clients."""
    with biostation.Station(home, notice=warn) as station:
        clients = station.clients()
    if as_json:
        print_json(clients)
    elif clients:
        print_table(("client", "enrolled", "traits"), ((c.name, c.enrolled_at, ", ".join(c.traits)) for c in clients))
    else:
        print("Nobody is enrolled.")


@app.command()
def show(client: ClientArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show a client's templates, consents, ID checks and history."""
    with biostation.Station(home, notice=warn) as station:
        record = station.client(client)
    if as_json:
        print_json(record)
        return
    print(f"{record.name}, enrolled {record.enrolled_at}")
    for consent in record.consents:
        print(f"Consent to {', '.join(consent.traits)}, taken by {consent.operator} at {consent.given_at}")
    for check in record.id_checks:
        print(f"ID checked by {check.operator} at {check.checked_at}")
    print()
    templates = ((each.trait, each.model_id, each.device_model, each.stored_at) for each in record.templates)
    print_table(("trait", "model", "device", "stored"), templates)
    print()
    history = ((e.at, e.event, e.details.get("outcome", ""), e.details.get("reason", "")) for e in record.history)
    print_table(("time", "event", "outcome", "reason"), history)


@app.command()
def export(
    client: ClientArgument,
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write it to a new folder, with the templates, unencrypted.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print all that is held about a client, as JSON."""
    with biostation.Station(home, notice=warn) as station:
        exported = station.export(client, to)
    if to and not as_json:
        print(f"Wrote client.json and {len(exported.files)} template files to {to}. They are not encrypted.")
    else:
        print_json(exported)


@app.command()
def erase(
    client: ClientArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Destroy a client's key, templates and history for good."""
    with biostation.Station(home, notice=warn) as station:
        name = station.client(client).name
        if not yes:
            if not sys.stdin.isatty():
                raise InputError("Erasure cannot be undone, and there is no terminal to ask on", "Give --yes.")
            typer.confirm(f"Erase {name} for good?", abort=True, err=True)
        station.erase(name)
    if as_json:
        print_json({"erased": name})
    else:
        print(f"Erased {name}.")


@app.command()
def unlock(client: ClientArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Lift the lock-out that follows repeated failures at the desk."""
    with biostation.Station(home, notice=warn) as station:
        station.unlock(client)
    if as_json:
        print_json({"unlocked": client})
    else:
        print(f"Unlocked {client}.")


@app.command()
def audit(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Check that nobody has altered the audit trail."""
    from biostation.edge.verifier.home import Home, home_folder

    if not Home.exists(folder := home_folder(home)):  # a new one would be intact, and prove nothing
        raise InputError(f"There is no vault in {folder}", "Name the station's folder with --home.")
    with biostation.Station(home, notice=warn) as station:
        entries = station.verify_audit()
    if as_json:
        print_json({"intact": True, "entries": entries})
    else:
        print(f"The audit trail is intact: {entries} entries.")

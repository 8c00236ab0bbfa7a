"""`clients`: the client's data rights."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

import biostation
from biostation.cli.guards import YesOption, confirm, existing_home
from biostation.cli.options import ClientArgument, HomeOption, JsonOption
from biostation.cli.output import print_json, print_table, say, warn

app = typer.Typer(name="clients", no_args_is_help=True, help="Clients' data: show, export, consent, withdraw, erase.")

PurposesOption = Annotated[
    list[str] | None, typer.Option("--purpose", metavar="NAME", help="calibration or continuous. Repeatable.")
]


@app.command("list")
def list_clients(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the enrolled clients."""
    with biostation.Station(home, notice=warn) as station:
        clients = station.clients()
        if station.home.config.central:
            warn("This lists only the station's own vault. The centre's clients are listed at the centre.")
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
    for given in record.consents:
        print(f"Consent to {', '.join(given.traits + given.purposes)}, taken by {given.operator} at {given.given_at}")
    for ended in record.withdrawals:
        named = ", ".join(ended.traits + ended.purposes)
        print(f"Withdrawal of {named}, taken by {ended.operator} at {ended.withdrawn_at}")
    for check in record.id_checks:
        print(f"ID checked by {check.operator} at {check.checked_at}")
    print()
    templates = ((t.trait, t.model_id, t.device_model, t.stored_at, "yes" * t.adapted) for t in record.templates)
    print_table(("trait", "model", "device", "stored", "adapted"), templates)
    print()
    details = "outcome", "reason", "station"
    history = ((entry.at, entry.event, *(entry.details.get(name, "") for name in details)) for entry in record.history)
    print_table(("time", "event", *details), history)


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
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Destroy a client's key, templates and history for good."""
    with biostation.Station(home, notice=warn) as station:
        name = station.client(client).name
        confirm(f"Erase {name} for good?", yes)
        station.erase(name)
    say(f"Erased {name}.", {"erased": name}, as_json)


@app.command()
def consent(
    client: ClientArgument, purposes: PurposesOption = None, home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """Record a client's consent to a use beyond verification. Consent to a trait is taken at its enrolment."""
    with biostation.Station(home, notice=warn) as station:
        station.keeper(client).give_consent(client, purposes or (), getpass.getuser())
        consented = station.client(client).purposes
    say(f"{client} consents to {', '.join(consented)}.", {"client": client, "purposes": consented}, as_json)


@app.command()
def withdraw(
    client: ClientArgument,
    traits: Annotated[list[str] | None, typer.Option("--trait", metavar="TRAIT", help="Repeatable.")] = None,
    purposes: PurposesOption = None,
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw consent to a trait or a purpose, and destroy what rests on it."""
    with biostation.Station(home, notice=warn) as station:
        name, named = station.client(client).name, ", ".join([*(traits or ()), *(purposes or ())])
        confirm(f"Destroy the data of {name} for {named}?", yes or not named)
        station.withdraw(name, traits=traits or (), purposes=purposes or ())
        left = station.client(name)
    say(
        f"{name} has withdrawn {named}. Traits left: {', '.join(left.traits) or 'none'}.",
        {"client": name, "traits": left.traits, "purposes": left.purposes},
        as_json,
    )


@app.command()
def revert(
    client: ClientArgument,
    trait: Annotated[str | None, typer.Option("--trait", metavar="TRAIT", help="Default: all.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Drop a client's adapted templates, and go back to the enrolled ones."""
    with biostation.Station(home, notice=warn) as station:
        dropped = station.keeper(client).revert(client, getpass.getuser(), trait)
    say(f"Adapted templates dropped: {dropped}.", {"client": client, "dropped": dropped}, as_json)


@app.command()
def expire(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Destroy what is past the limits under [retention], as the service does each day."""
    from biostation.core.clock import wall_time
    from biostation.edge.vault.retention import apply_retention

    with existing_home(home) as opened:
        expired = apply_retention(opened.vault, opened.config.retention, dry_run=True)
        if expired and not dry_run:
            confirm(f"By this clock it is {wall_time():%Y-%m-%d}. Destroy {expired}?", yes)
            expired = apply_retention(opened.vault, opened.config.retention)
    say(f"{'Due' if dry_run else 'Destroyed'}: {expired}.", expired, as_json)


@app.command()
def unlock(client: ClientArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Lift the lock-out that follows repeated failures at the desk."""
    with biostation.Station(home, notice=warn) as station:
        station.unlock(client)
    say(f"Unlocked {client}.", {"unlocked": client}, as_json)


@app.command()
def audit(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Check that nobody has altered the audit trail."""
    with existing_home(home) as opened:
        entries = opened.vault.verify_audit()
    say(f"The audit trail is intact: {entries} entries.", {"intact": True, "entries": entries}, as_json)

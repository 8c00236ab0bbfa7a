"""`accounts`."""

import sys
from typing import Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, print_table, say, warn
from biostation.core.errors import InputError

app = typer.Typer(name="accounts", no_args_is_help=True, help="Who may use the running station.")

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="Letters, digits, - and _.")]


@app.command()
def issue(
    name: NameArgument,
    scopes: Annotated[
        list[str] | None,
        typer.Option("--scope", metavar="SCOPE", help="verify (the default), enrol, receive, devices or erase."),
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print an application's credential as JSON: its secret, the addresses, the CA and the station's public key."""
    from biostation.edge.sessions.messages import Scope
    from biostation.workflows.accounts import credential_document, opened_accounts

    if unknown := set(scopes or ()) - set(Scope):
        raise InputError(f"There is no scope called {unknown.pop()!r}", f"Use any of: {', '.join(Scope)}.")
    with opened_accounts(home, warn) as (opened, accounts):
        credential = credential_document(opened, accounts.add_application(name, map(Scope, scopes or ["verify"])))
    print_json(credential)


@app.command()
def add(
    name: NameArgument,
    role: Annotated[str, typer.Option("--role", metavar="ROLE", help="teller, assistant, engineer or manager.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add an operator for the screen. The password is asked for, or read from standard input."""
    from biostation.workflows.accounts import opened_accounts

    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    with opened_accounts(home, warn) as (_, accounts):
        accounts.add_operator(name, role, password)
    say(f"Added the {role} {name}.", {"added": name, "role": role}, as_json)


@app.command()
def revoke(name: NameArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """End an operator's or an application's access, at once."""
    from biostation.workflows.accounts import opened_accounts

    with opened_accounts(home, warn) as (_, accounts):
        accounts.revoke(name)
    say(f"Revoked {name}.", {"revoked": name}, as_json)


@app.command("list")
def list_accounts(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the accounts, without their secrets."""
    from biostation.workflows.accounts import opened_accounts

    with opened_accounts(home, warn) as (_, accounts):
        found = accounts.all()
    if as_json:
        print_json([{"name": a.name, "kind": a.kind, "scopes": sorted(a.scopes), "revoked": a.revoked} for a in found])
    else:
        rows = ((a.name, a.kind, "revoked" if a.revoked else ", ".join(sorted(a.scopes))) for a in found)
        print_table(("name", "kind", "scopes"), rows)

"""`setup`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biostation.cli.guards import YesOption, confirm
from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, warn
from biostation.core.errors import InputError

if TYPE_CHECKING:
    from biostation.workflows.setup.changes import Changes
    from biostation.workflows.setup.install import Summary

app = typer.Typer()
setup = typer.Typer(invoke_without_command=True, subcommand_metavar="[COMMAND]")
app.add_typer(setup, name="setup")

RootOption = Annotated[
    Path | None, typer.Option(metavar="DIR", file_okay=False, help="The system that gets the service. Default: /.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="List the steps, and take none.")]


@setup.callback()
def set_up(
    context: typer.Context,
    simulated: Annotated[bool, typer.Option("--simulated", help="Make a test station of simulators.")] = False,
    file: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="Take the answers from a file.")] = None,
    image: Annotated[bool, typer.Option("--image", help="Prepare a disk for cloning.")] = False,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="The station's name.")] = None,
    operator: Annotated[str | None, typer.Option(metavar="NAME", help="The first operator's name.")] = None,
    yes: YesOption = False,
    root: RootOption = None,
    dry_run: DryRunOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make this computer a station, or bring it up to date. It is safe to run again.

    The home is /var/lib/biostation. With --home or --simulated there is no service, unless --root is given too.
    """
    if context.invoked_subcommand:
        if simulated or file or image or name or operator or yes or root or dry_run or as_json:
            raise InputError("An option stands before the command", f"Put it after {context.invoked_subcommand}.")
        context.obj = home
        return
    from biostation.workflows.setup.answers import Answers, read_answers
    from biostation.workflows.setup.changes import Changes
    from biostation.workflows.setup.image import prepare_image
    from biostation.workflows.setup.install import Installation
    from biostation.workflows.setup.interview import interview
    from biostation.workflows.setup.layout import THIS_COMPUTER, Layout
    from biostation.workflows.setup.system import require_installable

    answers, changes = read_answers(file) if file else Answers(), Changes(dry_run)
    answers.choose(simulated=simulated, operator=operator)
    answers.settings |= {"name": name} if name else {}
    layout = Layout.chosen(home, root or (THIS_COMPUTER if image else None), simulated=answers.setup.simulated)
    require_installable(layout, changes)
    if image:
        prepare_image(layout, answers, changes, warn)
        _report(changes, as_json)
        return
    if sys.stdin.isatty() and not (yes or file or simulated):
        interview(layout.home, answers, _Terminal())
    _report(changes, as_json, Installation(layout, answers, changes).run(warn))


@setup.command()
def bind(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The device's name in station.toml.")],
    driver: Annotated[str | None, typer.Option("--driver", metavar="DRIVER", help="For a new device.")] = None,
    place: Annotated[str | None, typer.Option("--to", metavar="PLACE", help="As `devices` lists it.")] = None,
    same_unit: Annotated[
        bool | None, typer.Option("--same-unit/--new-unit", help="For a vein unit that keeps fingers itself.")
    ] = None,
    dry_run: DryRunOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a device, or rebind a moved or replaced one."""
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows.setup.changes import Changes
    from biostation.workflows.setup.rebinding import bind_device

    bind_device(home_folder(home), name, driver, place, same_unit, changes := Changes(dry_run))
    _report(changes, as_json)


@setup.command()
def request_certificate(dry_run: DryRunOption = False, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Make a key and a request (CSR) for the broker."""
    from biostation.workflows.setup import certificate
    from biostation.workflows.setup.changes import Changes
    from biostation.workflows.setup.station_file import StationFile

    certificate.request_certificate(StationFile.of_station(home), changes := Changes(dry_run))
    _report(changes, as_json)


@setup.command()
def import_certificate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The station's certificate, PEM or DER.")],
    broker: Annotated[str | None, typer.Option(metavar="HOST[:PORT]", help="Needed the first time.")] = None,
    ca: Annotated[Path | None, typer.Option(metavar="FILE", help="The broker's authority; the first time.")] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="If the key was made elsewhere.")] = None,
    dry_run: DryRunOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Install or renew the certificate for the broker."""
    from biostation.workflows.setup import certificate
    from biostation.workflows.setup.changes import Changes
    from biostation.workflows.setup.station_file import StationFile

    checked = certificate.CertificateImport(StationFile.of_station(home), file, ca=ca, key=key, broker=broker)
    checked.write_for_running_station(changes := Changes(dry_run))
    _report(changes, as_json)


@setup.command()
def undo(
    yes: YesOption = False,
    root: RootOption = None,
    dry_run: DryRunOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop and remove the service. The vault, its key, the settings and the calibrations stay."""
    from biostation.workflows.setup import system
    from biostation.workflows.setup.changes import Changes
    from biostation.workflows.setup.layout import Layout

    layout = Layout.chosen(home, root)
    confirm("Stop the station and remove its service?", yes or dry_run)
    system.undo(layout, changes := Changes(dry_run))
    _report(changes, as_json)


@setup.command()
def first_boot(root: RootOption = None, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Give a clone its own name and keys. An image runs this itself."""
    from biostation.workflows.setup import image
    from biostation.workflows.setup.changes import Changes
    from biostation.workflows.setup.layout import Layout

    summary = image.first_boot(Layout.chosen(home, root), changes := Changes())
    _report(changes, as_json, summary)


def _report(changes: "Changes", as_json: bool, summary: "Summary | None" = None) -> None:
    if as_json:
        print_json(vars(changes) | (vars(summary) if summary else {}))
        return
    _print_list("It would" if changes.dry_run else "Done", changes.steps or ["nothing: all is in place"])
    if summary and not changes.dry_run:
        print(f"\nThe {'live' if summary.live else 'test'} station {summary.name} is in {summary.home}.")
        print(f"Its key: {summary.key_file}\nIts devices: {', '.join(summary.devices) or 'none'}")
        once = [f"The password of {summary.operator}: {summary.password}"] if summary.password else []
        once += [f"The recovery key for backups: {summary.recovery_key}"] if summary.recovery_key else []
        _print_list("\nShown only this once. Write down, and keep away from this computer", once)
    _print_list("\nLeft to do", changes.left_to_do)


def _print_list(heading: str, lines: list[str]) -> None:
    if lines:
        print(f"{heading}:", *lines, sep="\n  ")


class _Terminal:
    def tell(self, words: str) -> None:
        warn(words)

    def confirm(self, question: str, default: bool) -> bool:
        return typer.confirm(question, default, err=True)

    def ask(self, question: str, default: str, accept: Callable[[str], object], *, secret: bool = False) -> str:
        while True:
            answer: str = typer.prompt(question, default or None, secret, confirmation_prompt=secret, err=True)
            try:
                accept(answer)
            except InputError as error:
                warn(str(error))
            else:
                return answer

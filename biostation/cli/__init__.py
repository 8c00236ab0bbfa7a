"""Arguments in, tables or JSON out. Each command imports its work when it runs, so that --help is quick."""

import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer
from typer.core import TyperGroup

import biostation
from biostation.cli import commands
from biostation.cli.options import HomeOption
from biostation.cli.output import print_json, warn
from biostation.core.errors import BiostationError


class _Alphabetical(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return sorted(self.commands)


app = typer.Typer(
    cls=_Alphabetical, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"biostation {biostation.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    home: HomeOption = None,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A bank branch's biometric station. Start with `biostation demo`.

    \b
    Installers:       devices, setup, run, backup
    Field engineers:  calibrate, doctor, bundle
    Test rigs:        record, simulate, selftest

    Exit status: 0 done or accepted, 1 not accepted, 2 bad usage or input, 3 a device or service fault.
    """
    context.obj = home


def main() -> None:
    for pool in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):  # our matrices are small, and idle pools spin
        os.environ.setdefault(pool, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's character set
    try:
        app()
    except OSError as error:  # a full disk, or a home that cannot be written
        _fail(
            BiostationError(f"{error.filename or 'A file'}: {error.strerror or error}", "Check space and permissions.")
        )
    except BiostationError as error:
        _fail(error)


def _fail(error: BiostationError) -> None:
    warn(f"Error: {error}")
    if "--json" in sys.argv:
        print_json({"error": type(error).__name__, "cause": error.cause, "remedy": error.remedy})
    sys.exit(error.exit_status)

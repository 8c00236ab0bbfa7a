"""The arguments that the benchmark commands share."""

import argparse
import importlib
import pkgutil
from pathlib import Path
from types import ModuleType


def chosen_modules(package: str, description: str | None) -> tuple[list[ModuleType], Path]:
    """The modules of `package` named on the command line (all, if none is), and the folder of recordings."""
    available = [module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__)]
    available.remove("__main__")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(available)}")
    arguments = _with_data(parser)
    if unknown := set(arguments.names) - set(available):
        parser.error(f"no benchmark is called {unknown.pop()!r}; use any of: {', '.join(available)}")
    return [importlib.import_module(f"{package}.{name}") for name in arguments.names or available], arguments.data


def data_folder(description: str | None) -> Path:
    return _with_data(argparse.ArgumentParser(description=description)).data


def _with_data(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of real recordings")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder; name the real recordings with --data")
    return arguments

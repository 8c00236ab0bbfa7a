"""Where a station's files go."""

import os
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from biostation.edge.verifier.home import SYSTEM_HOME, home_folder, named_home

THIS_COMPUTER = Path("/")
SYSTEM_KEY = Path("/etc/biostation/vault.key")
SYSTEM_CACHE = Path("/var/cache/biostation")
USUAL_PROGRAM = Path("/opt/biostation/bin/biostation")


@dataclass(frozen=True)
class Layout:
    home: Path
    root: Path | None  # of the system that gets the service; None for a home alone

    @classmethod
    def chosen(cls, home: Path | None, root: Path | None, *, simulated: bool = False) -> Self:
        """A named home and a simulated station get no service, unless `root` asks for one."""
        folder = named_home(home)
        if root:
            root = root.expanduser().resolve()
            return cls(folder.resolve() if folder else root / SYSTEM_HOME.relative_to("/"), root)
        folder = (folder or (home_folder(None) if simulated else SYSTEM_HOME)).absolute()
        return cls(folder, THIS_COMPUTER if folder == SYSTEM_HOME else None)

    @property
    def is_this_computer(self) -> bool:
        return self.root == THIS_COMPUTER

    @property
    def program(self) -> Path:
        """As the service will know it."""
        return Path(sysconfig.get_path("scripts"), "biostation") if self.is_this_computer else USUAL_PROGRAM

    def outside(self, path: Path) -> Path:
        """Where a path of the installed system is just now."""
        return (self.root or THIS_COMPUTER) / path.relative_to(path.anchor)

    def inside(self, path: Path) -> Path:
        """How the installed system will know a path."""
        return "/" / path.relative_to(self.root) if self.root and path.is_relative_to(self.root) else path

    def key_setting(self, key_file: Path) -> str:
        """Under another root, only the way from the home holds both now and once that system has booted."""
        return str(key_file) if self.is_this_computer else os.path.relpath(key_file, self.home)

"""A test centre on servers that are running: its worker processes, and its stations."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from biostation.central.access import Access
from biostation.central.centre import Centre
from biostation.central.link.register import CentreRegister
from biostation.central.servers.site import Site
from biostation.edge.verifier.home import Home
from biostation.workflows.central.joining import adopt


class Deployment:
    def __init__(self, folder: Path, site: Site, traits: Sequence[str]) -> None:
        self.folder, self.traits = folder, traits
        self.home, self.log_file = folder / "centre", folder / "workers.log"
        self.centre = Centre.create(self.home, Access.of_site(site), live=False, key_file=folder / "centre.key")
        self.workers: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> "Deployment":
        return self

    def __exit__(self, *_: object) -> None:
        with self.centre:
            while self.workers:
                self.kill_worker()

    def start_workers(self, count: int) -> None:
        """Returns once they take requests."""
        warm = [f"--warm={trait}" for trait in self.traits]
        command = [Path(sys.executable).with_name("biostation"), "central", "--home", self.home, *warm]
        with self.log_file.open("ab") as log:
            new = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) for _ in range(count)]
        self.workers += new
        for worker in new:
            if not (worker.stdout and worker.stdout.readline().startswith(b"Ready")):
                raise RuntimeError(f"A worker did not start:\n{self.log_file.read_text()}")

    def kill_worker(self) -> None:
        with self.workers.pop(0) as worker:
            worker.kill()

    def add_station(self, name: str) -> Home:
        """A new test home that has joined. The caller closes its vault."""
        folder, key_file = self.folder / name, self.folder / f"{name}.key"
        home = Home.open(folder, key_file=key_file)
        with home.vault:
            adopt(home, self.centre.roster.add(name, "tester"))
        return Home.open(folder, key_file=key_file)

    @contextmanager
    def linked(self, name: str) -> Iterator[CentreRegister]:
        """A new station's link, without the rest of the station."""
        home = self.add_station(name)
        assert home.config.central is not None
        register = CentreRegister(home, home.config.central)
        with home.vault, closing(register.line):
            yield register

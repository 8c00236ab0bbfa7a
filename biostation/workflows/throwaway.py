"""A station that keeps nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from biostation.edge.station.desk import Desk
from biostation.edge.verifier.home import CONFIG_NAME, Home
from biostation.workflows.station import Station


@contextmanager
def throwaway_home(config: str) -> Iterator[Home]:
    """A test home with this station.toml. It and its key are deleted at the end of the block."""
    with tempfile.TemporaryDirectory(prefix="biostation-") as scratch:
        folder = Path(scratch, "home")
        folder.mkdir()
        (folder / CONFIG_NAME).write_text(config)
        home = Home.open(folder, key_file=Path(scratch, "vault.key"))
        with home.vault:
            yield home


@contextmanager
def throwaway_station(desk: Desk, config: str) -> Iterator[Station]:
    with throwaway_home(config) as home, Station(home.folder, key_file=home.vault.key_file) as station:
        station.desk = desk
        yield station

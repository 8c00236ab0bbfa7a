"""A station that keeps nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from biostation.edge.station.desk import Desk
from biostation.edge.verifier.home import CONFIG_NAME
from biostation.workflows.station import Station


@contextmanager
def throwaway_station(desk: Desk, config: str) -> Iterator[Station]:
    """A test home with this station.toml. It and its key are deleted at the end of the block."""
    with tempfile.TemporaryDirectory(prefix="biostation-") as folder:
        home = Path(folder, "home")
        home.mkdir()
        (home / CONFIG_NAME).write_text(config)
        with Station(home, key_file=Path(folder, "vault.key")) as station:
            station.desk = desk
            yield station

"""The station of a home's station.toml, in a process that is all its own."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.home import Home, home_folder
from biostation.workflows.service.journal import start_logging
from biostation.workflows.service.lifetime import Service, running

log = logging.getLogger(__name__)


@contextmanager
def configured_station(folder: Path | None) -> Iterator[Service]:
    start_logging()
    home = Home.open(home_folder(folder), notice=log.warning)
    with home.vault, running(home, SupervisedDesk(home.config.devices)) as service:
        yield service

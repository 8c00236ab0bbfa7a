"""The station of a home's station.toml, in a process that is all its own."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from biostation.core.storage import write_atomically
from biostation.edge.mqtt.address import LOOPBACK
from biostation.edge.station.attendant import Attendant
from biostation.edge.verifier.home import Home, home_folder
from biostation.workflows.rig import ServiceDesk
from biostation.workflows.service.journal import start_logging
from biostation.workflows.service.lifetime import Service, running

log = logging.getLogger(__name__)

CLIENT_SCREEN_FILE = "client-screen.url"


@dataclass(frozen=True)
class Addresses:
    console: str
    client_screen: str  # under systemd, the file that holds the address
    mqtt: str


def run_station(folder: Path | None, on_ready: Callable[[Addresses], None]) -> None:
    """Returns when the station has been told to stop, and has stopped."""
    start_logging()
    home = Home.open(home_folder(folder), notice=log.warning)
    with home.vault:
        desk = ServiceDesk(home.folder)
        with running(home, desk, person=desk.attended_by(Attendant())) as service:
            service.serve_forever(lambda: on_ready(_addresses(service)))


def _addresses(service: Service) -> Addresses:
    client_screen = service.console.client_screen_url
    if runtime := os.environ.get("RUNTIME_DIRECTORY"):  # the address holds a secret, which the journal must not keep
        write_atomically(path := Path(runtime, CLIENT_SCREEN_FILE), f"{client_screen}\n".encode())
        client_screen = str(path)
    broker = service.reception.home.config.mqtt.host or LOOPBACK
    return Addresses(service.console.url, client_screen, f"{broker}:{service.mqtt.port}")

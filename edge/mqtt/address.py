"""Where a station is found: its broker and its topics."""

from pathlib import Path
from urllib.parse import quote

from biostation.core.config import Config
from biostation.core.files.content import read_text

LOOPBACK = "127.0.0.1"


class Topics:
    """Only the names of stations, accounts and traits stand in a topic."""

    def __init__(self, station: str) -> None:
        self.root = f"biostation/v1/{station}"
        self.health = f"{self.root}/health"
        self.decisions = f"{self.root}/decisions"

    def commands(self, account: str) -> str:
        return f"{self.root}/commands/{account}"

    def replies(self, account: str) -> str:
        return f"{self.root}/replies/{account}"

    def events(self, caller: str) -> str:
        return f"{self.root}/events/{quote(caller, safe='')}"  # a caller in Python may have any name

    def status(self, trait: str) -> str:
        return f"{self.root}/traits/{trait}/status"


def connection_details(config: Config, home: Path) -> dict[str, str | int | None]:
    """What an application's credential file says about MQTT."""
    settings = config.mqtt
    return {
        "host": settings.host or LOOPBACK,
        "port": settings.port,
        "topic_root": Topics(config.name).root,
        "ca_pem": read_text(home / settings.ca_file.expanduser(), most_megabytes=1) if settings.ca_file else None,
        "embedded": settings.host is None,
    }

"""Entries into a file."""

import re
import time
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path

from pydantic import SecretStr

from biostation.core.config import Config
from biostation.drivers import Driver
from biostation.simulators.recordings.container import FileWriter
from biostation.simulators.recordings.entries import STATION_TOPIC, Document, Entry, Header, pack, topic_of

# The tables that bear on a decision. The others say how to reach servers, and may hold credentials.
RECORDED_TABLES = {"name", "default_activity", "activities", "fusion", "sessions", "vein_unit"}
_WITHHELD_SETTING = re.compile("backend|password|passphrase|secret|token|key|^pin$")


def new_header(devices: Mapping[str, Document], config: Config | None = None) -> Header:
    tables = config.model_dump(mode="json", include=RECORDED_TABLES, exclude_none=True) if config else {}
    return Header(version("biostation"), time.time_ns(), time.monotonic(), devices, tables)


def described(driver_name: str, driver: Driver) -> Document:
    """For the header."""
    return {"driver": driver_name, "trait": driver.trait, "settings": settings_without_secrets(driver)}


def settings_without_secrets(driver: Driver) -> Document:
    """A `SecretStr` is written as stars, so that a replay still has a password to give."""
    settings = driver.settings
    withheld = {
        name
        for name, field in type(settings).model_fields.items()
        if (not field.repr or _WITHHELD_SETTING.search(name))
        and not isinstance(getattr(settings, name, None), SecretStr)
    }
    document: Document = settings.model_dump(exclude=withheld)
    return document


class EntryWriter(FileWriter):
    def __init__(self, path: Path, header: Header, *, encrypt: bool) -> None:
        super().__init__(path, encrypt=encrypt)
        self._header = header
        self.write(STATION_TOPIC, header.began_unix_ns, pack(header))
        self.sync()

    def message_of(self, entry: Entry) -> tuple[str, int, bytes]:
        unix_ns = max(0, self._header.began_unix_ns + round(1e9 * (entry.time_s - self._header.began_s)))
        return topic_of(entry.device, type(entry.content)), unix_ns, pack(entry.content)


def write_recording(path: Path, header: Header, entries: Iterable[Entry], *, encrypt: bool) -> None:
    """All of it, or no file."""
    writer = EntryWriter(path, header, encrypt=encrypt)
    try:
        for entry in entries:
            writer.write(*writer.message_of(entry))
    except BaseException:
        path.unlink()
        raise
    finally:
        writer.close(whole=True)

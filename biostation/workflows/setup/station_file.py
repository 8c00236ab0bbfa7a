"""Edits station.toml in place, so that its comments and its order survive."""

import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any, Self

import tomlkit

from biostation.core.config import Config
from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.validation import validated
from biostation.drivers import make_driver
from biostation.edge.verifier.home import CONFIG_NAME, Home, config_of, home_folder
from biostation.workflows.setup.changes import Changes

INLINE_TABLES = ("port", "device", "flaws")  # each is one setting, which is replaced whole


class StationFile:
    def __init__(self, home: Path) -> None:
        self.path = home / CONFIG_NAME
        config_of(home)  # a file that is wrong already is refused in the usual words
        self._document = tomlkit.parse(read_text(self.path, most_megabytes=1) if self.path.exists() else "format = 1\n")

    @classmethod
    def of_station(cls, named: Path | None) -> Self:
        if not Home.exists(home := home_folder(named)):
            raise InputError(f"There is no station in {home}", "Run `biostation setup` first, or name it with --home.")
        return cls(home)

    @property
    def config(self) -> Config:
        return validated(Config, tomllib.loads(self._document.as_string()), f"The settings for {self.path}")

    @property
    def devices(self) -> dict[str, dict[str, Any]]:
        return dict(self._document.unwrap().get("devices", {}))

    def __contains__(self, key: str) -> bool:
        return key in self._document

    def update(self, values: Mapping[str, Any]) -> None:
        """Tables are merged key by key, and None removes a key."""
        _merge(self._document, values)

    def set_device(self, name: str, table: Mapping[str, Any]) -> None:
        """`table` is all of its settings, and its driver must accept them."""
        self.update({"devices": {name: dict.fromkeys(self.devices.get(name, ())) | dict(table)}})
        device = self.config.devices[name]
        if device.simulator is None:
            make_driver(device.driver, device.model_extra or {})

    def save(self, changes: Changes) -> None:
        _ = self.config  # nothing invalid is ever written
        changes.write(self.path, self._document.as_string().encode())


def _merge(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        elif isinstance(value, Mapping) and key not in INLINE_TABLES and isinstance(table.get(key), MutableMapping):
            _merge(table[key], value)
        elif table.get(key) != value:
            table[key] = _item(key, value)


def _item(key: str, value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table() if key in INLINE_TABLES else tomlkit.table()
    _merge(table, value)
    return table

"""What setup is told, by a person or by a file: the settings of station.toml, and a table [setup]."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from biostation.core.config import Config, read_toml
from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.validation import NAME_PATTERN, NAME_RULE, Strict, validated
from biostation.edge.sessions.accounts import LONGEST_PASSWORD, SHORTEST_PASSWORD


class SetupTable(Strict):
    simulated: Annotated[bool, Field(strict=True)] = False
    operator: Annotated[str, Field(pattern=NAME_PATTERN)] | None = None
    password_file: Path | None = None
    request_certificate: Annotated[bool, Field(strict=True)] = False
    broker: str | None = None
    ca_file: Path | None = None
    certificate_file: Path | None = None
    key_file: Path | None = None


@dataclass
class Answers:
    setup: SetupTable = field(default_factory=SetupTable)
    settings: dict[str, Any] = field(default_factory=dict)
    devices: dict[str, dict[str, Any]] | None = None  # None: in a station that has none, whatever is beyond doubt
    password: str | None = field(default=None, repr=False)  # None: one is made up

    def choose(self, **choices: object) -> None:
        """Those that are given overrule [setup]."""
        given = {key: value for key, value in choices.items() if value}
        self.setup = validated(SetupTable, self.setup.model_dump() | given, "The choices for setup")


def read_answers(path: Path) -> Answers:
    """Files in [setup] are named from the folder of this one."""
    values = read_toml(path)
    table = validated(SetupTable, values.pop("setup", {}), f"{path}, [setup]")
    validated(Config, values, str(path))
    files = {key: path.parent / value.expanduser() for key, value in table if isinstance(value, Path)}
    table = table.model_copy(update=files)
    devices: dict[str, dict[str, Any]] | None = values.pop("devices", None)
    _check_places(devices or {}, path)
    password = read_text(table.password_file, most_megabytes=1).rstrip("\r\n") if table.password_file else None
    return Answers(table, values, devices, None if password is None else checked_password(password))


def check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"{name!r} cannot be a name", f"Use {NAME_RULE}.")


def checked_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError("The password is too short or too long", f"Use at least {SHORTEST_PASSWORD} characters.")
    return password


def _check_places(devices: Mapping[str, Mapping[str, Any]], path: Path) -> None:
    for name, table in devices.items():
        if "at" in table and not (isinstance(table["at"], str) and table["at"].isprintable()):
            raise InputError(f"{path}: devices.{name}.at is no place", "Quote a place that `biostation devices` lists.")

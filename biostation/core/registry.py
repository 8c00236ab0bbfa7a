"""Finds traits, drivers and simulators by name, and imports only the one that is asked for."""

import pkgutil
from collections.abc import Mapping
from functools import cached_property
from typing import Generic, TypeVar, cast

from biostation.core.errors import InputError

Entry = TypeVar("Entry")


class Registry(Generic[Entry]):
    """Our own `module:name` entries, and those that other packages add under the entry points `biostation.<kind>s`."""

    def __init__(self, kind: str, built_in: Mapping[str, str]) -> None:
        self._kind = kind
        self._built_in = built_in

    @cached_property
    def _plugged_in(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # slow to import, and most commands never get here

        return {point.name: point.value for point in entry_points(group=f"biostation.{self._kind}s")}

    def names(self) -> list[str]:
        return list({**self._built_in, **self._plugged_in})

    def __getitem__(self, name: str) -> Entry:
        target = self._built_in.get(name) or self._plugged_in.get(name)
        if target is None:
            raise InputError(f"There is no {self._kind} called {name!r}", f"Use one of: {', '.join(self.names())}.")
        return cast(Entry, pkgutil.resolve_name(target))

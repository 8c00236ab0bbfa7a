"""What a driver expects of a sensor's correction."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

from biostation.core.samples import Sample


class Correction(Protocol):
    def apply(self, sample: Sample) -> Sample:
        """The same readings, corrected. It keeps nothing from one call to the next."""

    def to_json(self) -> str:
        """All of it, for a recording."""


Corrections: TypeAlias = Callable[[str, str | None], Correction | None]
"""Finds the correction for a device model and serial number. It is pickled for the device's own process."""

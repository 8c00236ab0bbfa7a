"""What a demo adds to the console."""

from collections.abc import Sequence
from typing import Protocol


class Visitors(Protocol):
    """Who stands at a simulated desk."""

    current: str

    @property
    def choices(self) -> Sequence[str]: ...

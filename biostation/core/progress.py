"""How long work tells its caller what is going on."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")

Progress: TypeAlias = Callable[[str, int, int], None]
"""Told the name of a stage, the steps done and the steps in all."""
Notice: TypeAlias = Callable[[str], None]
"""Told something that the user should know but that does not stop the work."""


def no_progress(stage: str, done: int, total: int) -> None:
    """For callers that show nothing."""


def no_notice(message: str) -> None:
    """For callers that show nothing."""


def reported(items: Iterable[Item], total: int, stage: str, progress: Progress) -> Iterator[Item]:
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)

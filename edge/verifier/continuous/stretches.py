"""A stream of motion as overlapping stretches of walking."""

from collections.abc import Iterator
from typing import Any

from biostation.core.errors import TryAgain
from biostation.core.samples import Motion
from biostation.edge.modalities.gait.recent import RecentMotion
from biostation.edge.modalities.matcher import Features, Matcher

STRETCH_S = 10.0
CHECK_EVERY_S = 2.0


class Stretches:
    def __init__(self, matcher: Matcher[Any]) -> None:
        self._matcher = matcher
        self._recent = RecentMotion(STRETCH_S, CHECK_EVERY_S)

    def feed(self, piece: Motion) -> Iterator[tuple[float, Features | None]]:
        """The time of each check, with the features of the stretch that ends there if it holds a walk."""
        for stretch in self._recent.checks(piece):
            try:
                features = self._matcher.extract(stretch)
            except TryAgain:
                features = None
            yield float(stretch.time_s[-1]), features

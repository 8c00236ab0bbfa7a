"""The learning period: the owner's ways of walking, and whether they are steady enough to be trusted."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Arrays, Motion
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.verifier.continuous.stretches import CHECK_EVERY_S, STRETCH_S, Stretches

MOST_WAYS = 3  # level, upstairs and downstairs. Each one more gives a stranger one more chance
MOST_KEPT = 24  # stretches of one way
FEWEST_KEPT = 2
LEAST_TESTED_S = 14.0
LEAST_RECOGNISED_SHARE = 0.6
GOOD_QUALITY = 0.75
OWN_STANDARD_WEIGHT = 0.3  # a steady walker is held to more than a stranger can reach, which shuts out look-alikes


@dataclass(frozen=True)
class Habits:
    ways: list[Arrays] = field(repr=False)  # a template each, the commonest first
    renewing_scores: list[float]  # one for each way
    walking_s: float
    recognised_share: float  # of the commonest way's stretches, by others that share no step with them


@dataclass(frozen=True)
class _Stretch:
    walk: int
    end_s: float
    features: Features


class Learning:
    """Somebody must see that only the owner wears the unit. Memory stays flat however long it lasts."""

    def __init__(self, matcher: Matcher[Any], calibration: Calibration) -> None:
        self._matcher, self._calibration = matcher, calibration
        self._ways: list[_Way] = []
        self._walks = 0

    def hear(self, pieces: Iterable[Motion]) -> None:
        """One unbroken stream."""
        self._walks += 1
        stretches = Stretches(self._matcher)
        for piece in pieces:
            for end_s, features in stretches.feed(piece):
                if features and features.quality >= GOOD_QUALITY:
                    self._way_of(features).add(_Stretch(self._walks, end_s, features))

    def habits(self) -> Habits:
        """Raises TryAgain if there was too little walking, or it varied too much."""
        ways = sorted((way for way in self._ways if way.count >= FEWEST_KEPT), key=lambda way: -way.count)[:MOST_WAYS]
        scores = ways[0].scores_apart() if ways else []
        if len(scores) * CHECK_EVERY_S < LEAST_TESTED_S:
            raise TryAgain("There was too little steady walking to learn from", "Walk for a minute on level ground.")
        best_stranger = self._calibration.tail_scores[0]
        share = float(np.mean(np.array(scores) > best_stranger))
        if share < LEAST_RECOGNISED_SHARE:
            cause = f"This walk varies too much for continuous verification: {share:.0%} of it was recognised"
            raise TryAgain(cause, "Clip the unit firmly and learn again, or verify at the desk.")
        renewing_scores = [best_stranger] * len(ways)
        renewing_scores[0] += OWN_STANDARD_WEIGHT * (float(np.median(scores)) - best_stranger)
        walking_s = CHECK_EVERY_S * sum(way.count for way in ways)
        return Habits([way.template for way in ways], renewing_scores, walking_s, share)

    def _way_of(self, features: Features) -> "_Way":
        scores = self._matcher.compare([way.template for way in self._ways], features)
        if len(scores) and self._calibration.log_likelihood_ratio(scores.max()) > 0:
            return self._ways[int(scores.argmax())]
        if len(self._ways) == 4 * MOST_WAYS:
            self._ways.remove(min(self._ways, key=lambda way: way.count))
        self._ways.append(_Way(self._matcher))
        return self._ways[-1]


class _Way:
    def __init__(self, matcher: Matcher[Any]) -> None:
        self._matcher = matcher
        self._kept: list[_Stretch] = []
        self._keep_every = 1
        self.count = 0
        self.template: Arrays = {}

    def add(self, stretch: _Stretch) -> None:
        if self.count % self._keep_every == 0:
            self._kept.append(stretch)
            if len(self._kept) > MOST_KEPT:  # thinned evenly, so that the whole period is spoken for
                self._kept, self._keep_every = self._kept[::2], 2 * self._keep_every
            self.template = self._matcher.enrol([each.features for each in self._kept])
        self.count += 1

    def scores_apart(self) -> list[float]:
        scores = []
        for probe in self._kept:
            apart = [s.features for s in self._kept if s.walk != probe.walk or abs(s.end_s - probe.end_s) >= STRETCH_S]
            if apart:
                scores.append(float(self._matcher.compare([self._matcher.enrol(apart)], probe.features)[0]))
        return scores

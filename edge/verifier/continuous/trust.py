"""Trust in the wearer. Only a fingerprint grants it, and walking can only keep it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from biostation.core.samples import Motion
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.verifier.continuous.learning import Habits
from biostation.edge.verifier.continuous.stretches import CHECK_EVERY_S, Stretches

LASTS_S = 300.0
MOST_STRANGE_WALKING_S = 18.0


class Cause(StrEnum):
    FINGERPRINT = "fingerprint"
    LOCKED_OUT = "locked_out"
    OWN_WALK = "own_walk"
    STRANGE_WALK = "strange_walk"
    TIME_RAN_OUT = "time_ran_out"
    STREAM_BROKE = "stream_broke"
    STREAM_ENDED = "stream_ended"
    CONSENT_WITHDRAWN = "consent_withdrawn"


@dataclass(frozen=True)
class TrustEvent:
    time_s: float  # on the unit's clock
    trusted: bool
    cause: Cause


class Trust:
    """Once lost it stays lost: a stranger who walks long enough would sooner or later pass one check."""

    def __init__(self, matcher: Matcher[Any], habits: Habits) -> None:
        self._matcher, self._habits = matcher, habits
        self.trusted, self._heard_s = False, 0.0

    def grant(self, time_s: float) -> TrustEvent:
        self._stretches = Stretches(self._matcher)  # the steps before the fingerprint may be anyone's
        self._heard_s = time_s
        return self._renew(time_s, Cause.FINGERPRINT)

    def end(self, cause: Cause) -> TrustEvent:
        self.trusted = False
        return TrustEvent(self._heard_s, False, cause)

    def feed(self, piece: Motion) -> Iterator[TrustEvent]:
        """Each renewal, and the loss."""
        for time_s, features in self._stretches.feed(piece) if self.trusted else ():
            if event := self._check(time_s, features):
                yield event
            if not self.trusted:
                return

    def _check(self, time_s: float, features: Features | None) -> TrustEvent | None:
        unheard_s, self._heard_s = time_s - self._heard_s, time_s
        if not 0 <= unheard_s <= MOST_STRANGE_WALKING_S:  # the unit could have changed hands unseen
            return self.end(Cause.STREAM_BROKE)
        if time_s > self._until_s:
            return self.end(Cause.TIME_RAN_OUT)
        if features is None:
            return None
        if (self._matcher.compare(self._habits.ways, features) > self._habits.renewing_scores).any():
            return self._renew(time_s, Cause.OWN_WALK)
        self._strange_walking_s += CHECK_EVERY_S
        return self.end(Cause.STRANGE_WALK) if self._strange_walking_s >= MOST_STRANGE_WALKING_S else None

    def _renew(self, time_s: float, cause: Cause) -> TrustEvent:
        self.trusted, self._until_s, self._strange_walking_s = True, time_s + LASTS_S, 0.0
        return TrustEvent(time_s, True, cause)

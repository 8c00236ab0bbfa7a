"""Picks one steady, well-exposed hand from a sensor's frames."""

import math
from typing import TypeAlias

from cv2.typing import MatLike

from biostation.core.errors import TryAgain
from biostation.core.samples import Image, UnitAnswer
from biostation.edge.modalities.vein.pattern import find_valleys, likeness, vein_pattern
from biostation.edge.modalities.vein.quality import assess
from biostation.edge.modalities.vein.region import PRESENT_HAND, Hand, NoHand, find_hand

# Frames carry no time and come 2 to 30 a second, so each count has to suit both ends.
STEADY_FRAMES = 3
GONE_FRAMES = 3
MOST_HAND_FRAMES = 45
STEADY_RADII = 0.04  # how far a steady hand may drift
STEADY_LIKENESS = 0.5

View: TypeAlias = tuple[Hand, MatLike]  # a hand and its vein pattern


class HandEndpointer:
    """Complete when a good hand has kept still, or when a usable one has left or been in view for long."""

    def __init__(self) -> None:
        self._best: Image | UnitAnswer | None = None
        self._best_rank = (0.0, 0, 0.0)
        self._refusal: TryAgain = NoHand("no hand was seen", PRESENT_HAND)
        self._resting: View | None = None  # the hand as it was when it last came to rest
        self._steady_frames = self._unusable_frames = self._hand_frames = 0
        self._complete = False

    def feed(self, piece: Image | UnitAnswer) -> bool:
        if self._complete:
            return True
        if isinstance(piece, UnitAnswer):
            self._best, self._complete = piece, True
        else:
            self._complete = self._look_at(piece)
        return self._complete

    def sample(self) -> Image | UnitAnswer:
        if self._best is None:
            raise self._refusal
        return self._best

    def _look_at(self, frame: Image) -> bool:
        try:
            hand = find_hand(frame)
            valleys = find_valleys(hand)
            quality, _ = assess(hand, valleys)
        except TryAgain as refusal:
            if not isinstance(refusal, NoHand):  # the empty frames at the end must not hide what was wrong
                self._refusal = refusal
            self._resting = None
            self._unusable_frames += 1
            return self._best is not None and self._unusable_frames >= GONE_FRAMES
        view = hand, vein_pattern(hand, valleys)
        if self._resting is None or _has_moved(self._resting, view):
            self._resting, self._steady_frames = view, 0
        self._steady_frames += 1
        self._hand_frames += 1
        self._unusable_frames = 0
        rank = (quality, self._steady_frames, hand.radius_px)  # a hand that is half in view is the smaller
        if rank > self._best_rank:
            self._best, self._best_rank = frame, rank
        return (quality == 1 and self._steady_frames >= STEADY_FRAMES) or self._hand_frames >= MOST_HAND_FRAMES


def _has_moved(before: View, now: View) -> bool:
    """Judged by the outline, and by the veins too, since a hand that fills the picture has no outline."""
    (old_hand, old_pattern), (hand, pattern) = before, now
    drift_px = math.hypot(*(hand.centre_px - old_hand.centre_px), hand.radius_px - old_hand.radius_px)
    return drift_px > STEADY_RADII * hand.radius_px or likeness(old_pattern, pattern) < STEADY_LIKENESS

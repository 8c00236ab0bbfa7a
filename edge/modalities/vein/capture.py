"""Picks one steady, well-exposed hand from a sensor's frames."""

import math

from biostation.core.errors import TryAgain
from biostation.core.samples import Image, UnitAnswer
from biostation.edge.modalities.vein.pattern import find_valleys
from biostation.edge.modalities.vein.quality import assess
from biostation.edge.modalities.vein.region import PRESENT_HAND, Hand, NoHand, find_hand

# Frames carry no time and come 2 to 30 a second, so each count has to suit both ends.
STEADY_FRAMES = 3
GONE_FRAMES = 2
MOST_HAND_FRAMES = 45
STEADY_RADII = 0.04  # how far a steady hand may drift


class HandEndpointer:
    """Complete when a good hand has kept still, or when a usable one has left or been in view for long."""

    def __init__(self) -> None:
        self._best: Image | UnitAnswer | None = None
        self._best_rank = (0.0, 0, 0.0)
        self._refusal: TryAgain = NoHand("no hand was seen", PRESENT_HAND)
        self._resting: Hand | None = None  # where the hand was when it last came to rest
        self._steady_frames = self._empty_frames = self._hand_frames = 0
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
            quality, _ = assess(hand, find_valleys(hand))
        except NoHand:
            self._resting = None
            self._empty_frames += 1
            return self._best is not None and self._empty_frames >= GONE_FRAMES
        except TryAgain as refusal:
            self._resting, self._refusal = None, refusal
            return False
        if self._resting is None or _has_moved(self._resting, hand):
            self._resting, self._steady_frames = hand, 0
        self._steady_frames += 1
        self._hand_frames += 1
        self._empty_frames = 0
        rank = (quality, self._steady_frames, hand.radius_px)  # a hand that is half in view is the smaller
        if rank > self._best_rank:
            self._best, self._best_rank = frame, rank
        return (quality == 1 and self._steady_frames >= STEADY_FRAMES) or self._hand_frames >= MOST_HAND_FRAMES


def _has_moved(before: Hand, now: Hand) -> bool:
    drift_px = math.hypot(*(now.centre_px - before.centre_px), now.radius_px - before.radius_px)
    return drift_px > STEADY_RADII * before.radius_px

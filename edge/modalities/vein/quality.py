"""Tells a well-lit hand with visible veins from everything else."""

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.errors import TryAgain
from biostation.edge.modalities.vein.pattern import TINY, Valleys, blurred, inner_skin, without_margin
from biostation.edge.modalities.vein.region import PRESENT_HAND, Hand, NoHand

CORE_RIM_PX = 8  # measures keep this far from the outline, whose shadow passes for a vein
SMALLEST_CORE_SHARE = 0.2  # of the patch; a round hand has about 0.27
CLIPPED_LEVEL = 250
LINE_SIGMA_PX = 2.5
RELIEF_SIGMA_PX = 5

# Each pair is the value at which a picture is refused, then the value from which its quality is 1.
CLIPPED_SHARE = (0.4, 0.1)
CURVATURE = (0.0008, 0.002)  # of the clearest tenth of the skin
COHERENCE = (0.38, 0.5)  # noise has 0.3 and the back of a hand about 0.7

# Under infrared, skin is smooth but for its lines. Deep marks that are not lines belong to something else.
DEEP_RELIEF = 0.19
COHERENCE_OF_DEEP_MARKS = 0.6

MOVE_AWAY = "Hold your hand a little farther from the sensor, out of direct sunlight."
SHOW_VEINS = "Hold your bare hand still; if it is cold, rub it warm."


def assess(hand: Hand, valleys: Valleys) -> tuple[float, str | None]:
    """Quality from 0 to 1, with a hint if it is under 1. Raises TryAgain for a picture that is of no use."""
    core = inner_skin(hand, CORE_RIM_PX) > 0
    if core.mean() < SMALLEST_CORE_SHARE:
        raise NoHand("the shape in the picture is not a hand's", PRESENT_HAND)
    clipped = np.mean(without_margin(hand.levels)[core] >= CLIPPED_LEVEL)
    exposure = _grade(float(clipped), CLIPPED_SHARE)
    if not exposure:
        raise TryAgain("the picture is over-exposed", MOVE_AWAY)

    coherence = _coherence(valleys, core)
    relief = np.percentile(np.abs(valleys.shade - blurred(valleys.shade, RELIEF_SIGMA_PX))[core], 95)
    if relief > DEEP_RELIEF and coherence < COHERENCE_OF_DEEP_MARKS:
        raise NoHand("the picture is not of a hand in infrared light", PRESENT_HAND)
    curvature = float(np.percentile(valleys.curvature[core], 90))
    clarity = min(_grade(coherence, COHERENCE), _grade(curvature, CURVATURE))
    if not clarity:
        if hand.fills_picture:
            raise NoHand("the picture shows no veins", PRESENT_HAND)
        raise TryAgain("the hand shows no veins", SHOW_VEINS)

    quality, hint = min((exposure, MOVE_AWAY), (clarity, SHOW_VEINS))
    return quality, hint if quality < 1 else None


def _coherence(valleys: Valleys, core: NDArray[np.bool_]) -> float:
    """How far neighbouring valleys agree in direction: 1 for long lines, little for specks."""
    agreed = cv2.magnitude(*cv2.split(blurred(valleys.direction, LINE_SIGMA_PX)))
    return float(agreed[core].sum() / (np.sqrt(valleys.curvature[core]).sum() + TINY))


def _grade(value: float, limits: tuple[float, float]) -> float:
    useless, good = limits
    return min(max((value - useless) / (good - useless), 0.0), 1.0)

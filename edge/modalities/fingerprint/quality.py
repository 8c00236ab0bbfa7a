"""Whether a touch is usable, and what the person could do better."""

import numpy as np

from biostation.core.errors import TryAgain
from biostation.edge.kernels.minutia_descriptors import CLARITY, FIELD_UNIT
from biostation.edge.modalities.fingerprint.impression import Impression
from biostation.edge.modalities.matcher import Features

FEWEST_MINUTIAE = 4
CLEAR = 0.5  # a clarity that noise and other pictures hardly reach
FEWEST_CLEAR_CELLS = 35  # a cell is about 0.2 mm2 of skin
AMPLE_CLEAR_CELLS = 250

PLACE_FLAT = "Lay the pad of your finger flat on the reader."
COVER_MORE = "Cover more of the reader with the middle of your fingertip."
CLEAN_UP = "Wipe your finger and the reader, then press gently. If your skin is dry, breathe on it first."


def no_finger() -> TryAgain:
    return TryAgain("No fingerprint was found", PLACE_FLAT)


def assess(impression: Impression) -> Features:
    clarity = impression.field[..., CLARITY] * FIELD_UNIT
    touched, clear = int(np.count_nonzero(clarity)), int(np.count_nonzero(clarity > CLEAR))
    if not clear:
        raise no_finger()
    hint = CLEAN_UP if clear < touched / 2 else COVER_MORE
    if clear < FEWEST_CLEAR_CELLS:
        raise TryAgain("Too little of the fingerprint is clear", hint)
    if impression.points.shape[1] < FEWEST_MINUTIAE:
        raise TryAgain("The fingerprint shows too few minutiae", COVER_MORE)
    quality = min(clear / AMPLE_CLEAR_CELLS, 1.0)
    return Features(impression.arrays(), quality, hint if quality < 1 else None)

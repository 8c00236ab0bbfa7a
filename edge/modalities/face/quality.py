"""How good an aligned face is, and what the person could do about it."""

from dataclasses import dataclass

import cv2
import numpy as np

from biostation.core.errors import TryAgain
from biostation.edge.modalities.face.alignment import AlignedFace, Pixels, to_grey
from biostation.edge.modalities.face.occlusion import Occlusion, find_occlusion

INNER_FACE = np.s_[38:102, 26:86]  # brows to lips, in the aligned frame
WHITE = 250
OCCLUDED_QUALITY = 0.4
OCCLUSION_HINTS = {
    Occlusion.SUNGLASSES: "Take off your sunglasses.",
    Occlusion.SCARF: "Uncover your nose and mouth.",
    Occlusion.SIDE: "Face the camera, with no hand or hair in the way.",
}


@dataclass(frozen=True)
class Limit:
    """Quality falls in a straight line from 1 at `good` to 0 at `unusable`."""

    good: float
    unusable: float
    cause: str
    hint: str

    def quality(self, value: float) -> float:
        return float(np.clip((value - self.unusable) / (self.good - self.unusable), 0, 1))


SIZE_PX = Limit(70, 32, "the face is too small", "Come closer to the camera.")
INSET = Limit(0.05, -0.05, "the face is cut off", "Move to the middle of the picture.")
# The level of the highlights, not the mean: a dark skin in good light is a good picture.
HIGHLIGHTS = Limit(50, 15, "the face is too dark", "Turn toward the light, or switch on a lamp.")
WASHED_OUT = Limit(0.25, 0.7, "the face is washed out", "Move out of the direct light.")
SHARPNESS = Limit(0.35, 0.25, "the face is blurred", "Hold still, and check that the lens is clean.")
GRAIN = Limit(0.15, 0.35, "the picture is too grainy", "Turn toward the light, or switch on a lamp.")
TURN = Limit(0.3, 0.7, "the head is turned away", "Look straight at the camera.")
NOD = Limit(0.22, 0.45, "the head is tipped up or down", "Look straight at the camera.")


def assess(face: AlignedFace) -> tuple[float, str | None]:
    """The quality, and a hint if it is under 1. Raises TryAgain for a face that is unusable."""
    quality, limit = weakest(face)
    if quality == 0:
        raise TryAgain(limit.cause, limit.hint)
    if occlusion := find_occlusion(to_grey(face.pixels)):
        return quality * OCCLUDED_QUALITY, OCCLUSION_HINTS[occlusion]
    return quality, limit.hint if quality < 1 else None


def weakest(face: AlignedFace) -> tuple[float, Limit]:
    """The lowest of the qualities of size, position, light, sharpness, grain and pose, and its limit."""
    return min(((limit.quality(value), limit) for limit, value in _measures(face).items()), key=lambda pair: pair[0])


def sharpness(face: AlignedFace) -> float:
    """Fine detail over coarse detail, which does not depend on contrast. A first blur keeps out the sensor's noise."""
    inner = _inner(face).astype(np.float32)
    fine, medium, coarse = (cv2.GaussianBlur(inner, (0, 0), sigma_px) for sigma_px in (1, 2, 5))
    return float(np.std(fine - medium) / (np.std(medium - coarse) + 1e-3))


def _measures(face: AlignedFace) -> dict[Limit, float]:
    inner = _inner(face)
    left_eye, right_eye, nose, *mouth_corners = face.landmarks
    eyes, mouth = (left_eye + right_eye) / 2, np.mean(mouth_corners, axis=0)
    # The nose tip stands out of the face, so it leaves the middle of the eyes and mouth as the head turns or nods.
    turn, nod = np.abs(nose - (eyes + mouth) / 2) / np.linalg.norm(mouth - eyes)
    return {
        SIZE_PX: face.size_px,
        INSET: face.inset,
        HIGHLIGHTS: float(np.percentile(inner, 98)),
        WASHED_OUT: float(np.mean(inner >= WHITE)),
        SHARPNESS: sharpness(face),
        GRAIN: _grain(inner),
        TURN: turn,
        NOD: nod,
    }


def _grain(inner: Pixels) -> float:
    """The sensor's noise over the face's contrast. Immerkaer's filter passes noise, and no straight edge."""
    second_difference = np.array([1, -2, 1]) / np.sqrt(6)
    noise = cv2.sepFilter2D(inner, cv2.CV_32F, second_difference, second_difference)
    return float(np.abs(noise).mean() / (inner.std() + 1e-3))


def _inner(face: AlignedFace) -> Pixels:
    return to_grey(face.pixels)[INNER_FACE]

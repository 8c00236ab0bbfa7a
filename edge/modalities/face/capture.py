"""Picks the best frame of a camera's stream."""

import cv2

from biostation.core.errors import TryAgain
from biostation.core.samples import Image
from biostation.edge.modalities.face import haar
from biostation.edge.modalities.face.alignment import Pixels, align, resized, to_grey
from biostation.edge.modalities.face.quality import sharpness, weakest
from biostation.edge.modalities.face.search import find_client

FRAMES_A_LOOK = 3  # at 30 Hz, neighbouring frames hardly differ
VIEW_SIDE_PX = 128  # finds a face that is a quarter of the frame's height
GOOD_LOOKS = 4
PATIENT_LOOKS = 20  # at a face that does not get good
LOOKS_TO_FORGET = 5  # after so long without a face, the next one may be someone else's
THUMBNAIL_PX = 96


class FaceEndpointer:
    """Ends after a few good looks at a dominant face. It holds two frames at most."""

    def __init__(self) -> None:
        self._frames = self._looks = self._good_looks = self._misses = 0
        self._best = _Best()
        self._fallback = _Best()

    def feed(self, piece: Image) -> bool:
        if self._frames % FRAMES_A_LOOK == 0:
            self._look(piece)
        self._frames += 1
        return self._good_looks >= GOOD_LOOKS or self._looks >= PATIENT_LOOKS

    def sample(self) -> Image:
        """If no face was seen, the frame with most detail in its middle: the matcher's detector may do better."""
        if frame := self._best.frame or self._fallback.frame:
            return frame
        raise TryAgain("the camera gave no picture", "Look at the camera and wait a moment.")

    def _look(self, frame: Image) -> None:
        try:
            face = align(frame.pixels, find_client(frame.pixels, haar.detect_upright, (VIEW_SIDE_PX,)).landmarks)
        except TryAgain:
            self._misses += 1
            self._fallback.offer(frame, _central_detail(frame.pixels))
            return
        if self._misses >= LOOKS_TO_FORGET:
            self._best, self._looks, self._good_looks = _Best(), 0, 0
        quality, _ = weakest(face)
        self._best.offer(frame, quality, sharpness(face))
        self._misses = 0
        self._looks += 1
        self._good_looks += quality == 1


class _Best:
    def __init__(self) -> None:
        self.frame: Image | None = None
        self._merits: tuple[float, ...] = ()

    def offer(self, frame: Image, *merits: float) -> None:
        if merits >= self._merits:
            self.frame, self._merits = frame, merits


def _central_detail(pixels: Pixels) -> float:
    if not pixels.size:
        return 0.0
    height, width = pixels.shape[:2]
    middle = pixels[height // 4 : height - height // 4, width // 4 : width - width // 4]
    return float(cv2.Laplacian(to_grey(resized(middle, THUMBNAIL_PX / max(middle.shape[:2]))), cv2.CV_32F).std())

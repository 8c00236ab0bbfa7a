"""Picks the sample from a reader's frames, of which there is one for each touch."""

from biostation.core.errors import TryAgain
from biostation.core.samples import Image
from biostation.edge.modalities.fingerprint.features import impression_of_image
from biostation.edge.modalities.fingerprint.quality import assess, no_finger


class FirstUsableFrame:
    def __init__(self) -> None:
        self._frame: Image | None = None
        self._refusal = no_finger()

    def feed(self, piece: Image) -> bool:
        if self._frame is None:
            try:
                assess(impression_of_image(piece))
                self._frame = piece
            except TryAgain as refusal:
                self._refusal = refusal.with_traceback(None)  # which would keep the frame alive
        return self._frame is not None

    def sample(self) -> Image:
        """Without a usable frame, the hint is the one for the latest touch."""
        if self._frame is None:
            raise self._refusal
        return self._frame

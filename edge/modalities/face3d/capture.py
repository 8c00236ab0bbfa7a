"""Picks one frontal face from a depth camera's frames."""

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import DepthImage
from biostation.edge.modalities.face3d.quality import assess, find_face
from biostation.edge.modalities.face3d.segmentation import NobodyThere

# Frames carry no time, and a presentation may be a single one.
ENOUGH_GOOD_FRAMES = 3
GONE_FRAMES = 2
MOST_FRAMES = 45  # with a face or a picture


class HeadEndpointer:
    """Complete after a few good frames, or when a face or a picture has left or been in view for long.

    A picture is the sample, for the matcher to refuse, unless a face was seen in more frames than it was.
    """

    def __init__(self) -> None:
        self._best: DepthImage | None = None
        self._best_rank = (0.0, 0.0)
        self._picture: DepthImage | None = None
        self._refusal: TryAgain = NobodyThere()
        self._face_frames = self._good_frames = self._picture_frames = self._empty_frames = 0
        self._complete = False

    def feed(self, piece: DepthImage) -> bool:
        if not self._complete:
            self._look_at(piece)
            shown = self._face_frames + self._picture_frames
            has_left = shown > 0 and self._empty_frames >= GONE_FRAMES
            self._complete = has_left or self._good_frames >= ENOUGH_GOOD_FRAMES or shown >= MOST_FRAMES
        return self._complete

    def sample(self) -> DepthImage:
        chosen = self._picture if self._picture_frames >= self._face_frames else self._best
        if chosen is None:
            raise self._refusal
        return chosen

    def _look_at(self, frame: DepthImage) -> None:
        try:
            face = find_face(frame)
        except NobodyThere:
            self._empty_frames += 1
            return
        except TryAgain as refusal:
            self._refusal = refusal
        except SpoofSuspected:
            self._picture = frame
            self._picture_frames += 1
        else:
            quality, _ = assess(face)
            self._face_frames += 1
            self._good_frames += quality == 1
            if (rank := (quality, -face.turn_deg)) > self._best_rank:
                self._best, self._best_rank = frame, rank
        self._empty_frames = 0

"""Finds the client in a picture: the one face that is clearly dominant and central."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Floats
from biostation.edge.modalities.face.alignment import LANDMARKS_PX, SIDE_PX, Pixels, resized, scale_of, similarity

FEWEST_SIDE_PX = 40
MOST_ASPECT = 4
VIEW_SIDES_PX = (96, 144, 240)  # the square root of a view's area. The larger ones serve only when the face is small
SMALL_FACE_PX = 38  # in a view. A rival of nearly this size might have been too small to detect
OFF_CENTRE_SIGMA = 0.25  # as a share of the picture's width and height
SIZE_EXPONENT = 0.7  # heads differ, and a detector tells where a face is better than how large it is
LEAST_DOMINANCE = 1.4  # the client's prominence over the next face's
MOST_RIVAL_SIZE = 1.3  # a face this much larger than the central one is nearer, and may well be the client
LOOK_HERE = "Look straight at the camera, in good light and with your face uncovered."


class NoFace(TryAgain):
    def __init__(self, cause: str = "no face was found", remedy: str = LOOK_HERE) -> None:
        super().__init__(cause, remedy)


@dataclass(frozen=True, eq=False, repr=False)
class Sighting:
    landmarks: Floats  # (5, 2), roughly
    certain: bool  # a doubtful face is no rival, but it may prove to be the client

    @property
    def size_px(self) -> float:
        return SIDE_PX * scale_of(similarity(LANDMARKS_PX, self.landmarks))


Detector: TypeAlias = Callable[[Pixels], Sequence[Sighting]]


def find_client(pixels: Pixels, detect: Detector, view_sides_px: Sequence[int] = VIEW_SIDES_PX) -> Sighting:
    """The search runs on small views, so its time does not grow with the picture."""
    height, width = pixels.shape[:2]
    if min(height, width) < FEWEST_SIDE_PX or max(height, width) > MOST_ASPECT * min(height, width):
        raise TryAgain("the picture is too small or too narrow to hold a face", "Use a portrait or a camera's frame.")
    faces: list[Sighting] = []
    for side_px in view_sides_px:
        view = resized(pixels, side_px / np.sqrt(height * width))
        stretch = np.divide((width, height), view.shape[1::-1])
        seen = detect(view)
        faces += [Sighting((face.landmarks + 0.5) * stretch - 0.5, face.certain) for face in seen]
        if any(face.certain and face.size_px >= SMALL_FACE_PX for face in seen):
            break
    if not faces:
        raise NoFace
    return _dominant(faces, (width, height))


def _dominant(faces: Sequence[Sighting], picture_px: tuple[int, int]) -> Sighting:
    centres = np.array([face.landmarks.mean(axis=0) for face in faces])
    sizes = np.array([face.size_px for face in faces])
    off_centre = np.linalg.norm(centres / picture_px - 0.5, axis=1)
    prominence = sizes**SIZE_EXPONENT * np.exp(-0.5 * (off_centre / OFF_CENTRE_SIGMA) ** 2)
    certain = np.array([face.certain for face in faces])
    best = int(np.argmax(np.where(certain, prominence, prominence / LEAST_DOMINANCE)))
    rivals = certain & (np.linalg.norm(centres - centres[best], axis=1) > sizes[best] / 3)  # nearer: the same face
    if (rivals & ((prominence * LEAST_DOMINANCE > prominence[best]) | (sizes > MOST_RIVAL_SIZE * sizes[best]))).any():
        raise TryAgain("several faces are in view, and none is clearly the client's", "Ask the others to step back.")
    return faces[best]

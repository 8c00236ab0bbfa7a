"""The face detector that needs no download: Viola and Jones's, with a cascade that comes with OpenCV."""

import threading
from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from biostation.core.samples import Floats
from biostation.edge.modalities.face.alignment import Pixels, close_up, moved_back, to_grey
from biostation.edge.modalities.face.search import NoFace, Sighting, find_client

CASCADE = "haarcascade_frontalface_alt2.xml"
BORDER_PX = 12  # the cascade's box is wider than a tight crop
SCALE_STEP = 1.12
SMALLEST_BOX_PX = 22
CERTAIN_HITS = 6  # overlapping windows that found the same face
LEANS_DEG = (0, 20, -20)  # the cascade itself bears about 15 degrees
MOST_LEANING_VIEW_PX = 160  # in a larger view, the search for leaning faces takes too long
CLOSE_UP_PX = 56
CLOSE_UP_FACE_PX = 44
# The mean over face-orl and face-lfw, as shares of the box.
LANDMARKS_IN_BOX = np.array([[0.315, 0.4], [0.685, 0.4], [0.5, 0.605], [0.34, 0.765], [0.66, 0.765]])

_one_at_a_time = threading.Lock()  # a cascade keeps its working buffers in itself


@cache
def _cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(files("cv2") / "data" / CASCADE))


def locate(pixels: Pixels) -> Floats:
    """The client's rough landmarks. A doubtful face must prove certain at a second look."""
    face = find_client(pixels, _detect)
    if not face.certain:
        view, _ = close_up(pixels, face.landmarks, CLOSE_UP_PX, CLOSE_UP_FACE_PX)
        if not any(again.certain for again in detect_upright(view)):
            raise NoFace
    return face.landmarks


def detect_upright(view: Pixels) -> list[Sighting]:
    return _detect_leaning(view, 0)


def _detect(view: Pixels) -> list[Sighting]:
    """Looks for leaning faces only if it is certain of no upright one."""
    faces = []
    for lean_deg in LEANS_DEG if view.shape[0] * view.shape[1] <= MOST_LEANING_VIEW_PX**2 else (0,):
        faces += _detect_leaning(view, lean_deg)
        if any(face.certain for face in faces):
            break
    return faces


def _detect_leaning(view: Pixels, lean_deg: float) -> list[Sighting]:
    height, width = view.shape[:2]
    matrix = np.asarray(cv2.getRotationMatrix2D((width / 2, height / 2), lean_deg, 1), float)
    matrix[:, 2] += BORDER_PX
    size = (width + 2 * BORDER_PX, height + 2 * BORDER_PX)
    upright = cv2.warpAffine(_brightened(view), matrix, size, borderMode=cv2.BORDER_REPLICATE)
    with _one_at_a_time:
        boxes, hits = _cascade().detectMultiScale2(upright, SCALE_STEP, 1, minSize=(SMALLEST_BOX_PX,) * 2)
    return [
        Sighting(moved_back(LANDMARKS_IN_BOX * side + (left, top), matrix), count >= CERTAIN_HITS)
        for (left, top, side, _), count in zip(boxes, hits, strict=True)
    ]


def _brightened(view: Pixels) -> Pixels:
    """The cascade passes over windows of low contrast, such as a dark face or one in a dim room."""
    roots = np.sqrt(to_grey(view), dtype=np.float32)
    return np.asarray(cv2.normalize(roots, roots, 0, 255, cv2.NORM_MINMAX), dtype=np.uint8)

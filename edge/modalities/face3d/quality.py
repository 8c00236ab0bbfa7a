"""Decides which thing in a scene is the client's face, and how far it can be trusted."""

import numpy as np

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import DepthImage, Floats
from biostation.edge.modalities.face3d import generic
from biostation.edge.modalities.face3d.camera import Frame
from biostation.edge.modalities.face3d.flatness import is_flat
from biostation.edge.modalities.face3d.pose import Face, likeliest_face
from biostation.edge.modalities.face3d.segmentation import FACE_HINT, Head, possible_heads

LEAST_LIKENESS = 0.38  # real faces mostly reach 0.5; pictures, balls and the backs of heads stay under 0.3
BESIDE_MM = 170  # off the line of sight to a head; anything nearer to that line is the head itself, or covers it
CLEARLY_BEHIND_MM = 150
FRONTAL_DEG, PROFILE_DEG = 20, 50
AMPLE_IN_VIEW, SCANT_IN_VIEW = 0.85, 0.4  # of the inner face
LOWEST_QUALITY = 0.4

TURN_HINT = "Look straight at the camera."
UNCOVER_HINT = "Take off your glasses, and move your hair away from your face."
ALONE_HINT = "Ask others to step back from the camera."


def find_face(image: DepthImage) -> Face:
    """The nearest face. Raises TryAgain if there is none, and SpoofSuspected if a picture stands in its place."""
    pictures: list[Head] = []
    faces: dict[Head, Face] = {}
    for head in possible_heads(Frame.of(image)):
        if (face := likeliest_face(head)) and face.likeness > LEAST_LIKENESS:
            faces[head] = face
        elif is_flat(head):
            pictures.append(head)
    # The cut around a chest or a hand can hold a part of the face too; the head's own cut shows it best.
    in_front = [head for head in faces if head.distance_mm < next(iter(faces)).distance_mm + CLEARLY_BEHIND_MM]
    client = max(in_front, key=lambda head: faces[head].likeness, default=None)
    # Something flat beside or below a face is a chest, a chair or a screen.
    if any(client is None or _covers(picture, client) for picture in pictures):
        raise SpoofSuspected("the depth camera sees a flat picture and no face", "Ask the assistant for help.")
    if client is None:
        raise TryAgain("no face was found in the depth frame", FACE_HINT)
    if any(abs(_offset_mm(other, client)[0]) > BESIDE_MM for other in in_front):
        raise TryAgain("two faces are about as near to the depth camera", ALONE_HINT)
    return faces[client]


def assess(face: Face) -> tuple[float, str | None]:
    """The quality, and a hint if it is under 1."""
    in_view = float(np.mean(face.density[generic.INNER_FACE] > 0))
    by_turn = float(np.interp(face.turn_deg, [FRONTAL_DEG, PROFILE_DEG], [1, LOWEST_QUALITY]))
    by_view = float(np.interp(in_view, [SCANT_IN_VIEW, AMPLE_IN_VIEW], [LOWEST_QUALITY, 1]))
    return min(by_turn, by_view), TURN_HINT if by_turn < 1 else UNCOVER_HINT if by_view < 1 else None


def _covers(thing: Head, head: Head) -> bool:
    return thing.distance_mm < head.distance_mm and bool(np.linalg.norm(_offset_mm(thing, head)) < BESIDE_MM)


def _offset_mm(thing: Head, head: Head) -> Floats:
    """Where the camera sees the thing beside the head, measured at the head's distance."""
    return thing.middle_mm * (head.distance_mm / thing.distance_mm) - head.middle_mm

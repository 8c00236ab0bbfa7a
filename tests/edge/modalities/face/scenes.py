"""Synthetic pictures for the face tests."""

import cv2
import numpy as np

from biostation.core.samples import Image
from biostation.simulators.people.face import face


def scene(*heads, size=(1280, 720)):
    """A grey wall with heads on it, each (person, x as a share of the width, scale), the last one in front."""
    pixels = np.full((size[1], size[0], 3), 120, np.uint8)
    for person, x, scale in heads:
        matrix = np.array([[scale, 0, x * size[0] - 160 * scale], [0, scale, size[1] / 2 - 240 * scale]])
        cv2.warpAffine(face(person, 7).pixels[:, 160:480], matrix, size, pixels, borderMode=cv2.BORDER_TRANSPARENT)
    return Image(pixels)


def template(matcher, person, attempts=range(3)):
    return matcher.enrol([matcher.extract(face(person, attempt)) for attempt in attempts])


def score(matcher, person, picture):
    return matcher.compare([template(matcher, person)], matcher.extract(picture))[0]

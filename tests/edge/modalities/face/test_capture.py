import cv2
import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.samples import Image
from biostation.edge.modalities.face import TRAIT
from biostation.simulators.people.face import face
from tests.edge.modalities.face.scenes import scene

WALL = Image(np.full((480, 640, 3), 120, np.uint8))


def blurred(frame, sigma_px):
    return Image(cv2.GaussianBlur(frame.pixels, (0, 0), sigma_px))


def capture(frames):
    """The chosen frame, and how many frames the capture took, or None if it did not end."""
    endpointer = TRAIT.endpointer()
    taken = next((count for count, frame in enumerate(frames, start=1) if endpointer.feed(frame)), None)
    return endpointer.sample(), taken


@pytest.mark.parametrize("client", [face(0, 0), scene((0, 0.5, 1))], ids=["640 x 480", "720p"])
def test_the_capture_ends_soon_after_the_client_arrives(client):
    frame, taken = capture([WALL] * 10 + [client] * 30)
    assert frame is client
    assert 10 < taken <= 25


def test_the_sharpest_frame_is_chosen():
    sharp = face(0, 0)
    soft = blurred(sharp, 3)
    assert capture([soft] * 3 + [sharp] * 3 + [soft] * 30)[0] is sharp


def test_a_face_that_stays_poor_ends_the_capture_later():
    _, taken = capture([Image(face(0, 0).pixels // 6)] * 90)
    assert 30 < taken < 90


def test_a_face_that_left_is_forgotten():
    client = blurred(face(1, 0), 2)
    assert capture([face(0, 0)] * 6 + [WALL] * 20 + [client] * 30)[0] is client


def test_two_equal_faces_do_not_end_the_capture():
    assert capture([scene((0, 0.35, 1.1), (1, 0.65, 1.1))] * 30)[1] is None


def test_a_face_that_the_cascade_misses_is_still_handed_on():
    sideways = Image(np.rot90(face(0, 0).pixels))
    nothing = Image(np.zeros((0, 0), np.uint8))
    assert capture([nothing] + [WALL] * 6 + [sideways] * 3 + [WALL] * 6) == (sideways, None)


def test_no_frame_at_all_gets_a_hint():
    with pytest.raises(TryAgain):
        capture([])

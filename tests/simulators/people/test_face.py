import numpy as np

from biostation.simulators.people.face import face


def test_a_face_is_a_colour_webcam_frame():
    pixels = face(3, 0).pixels
    assert (pixels.shape, pixels.dtype) == ((480, 640, 3), np.uint8)


def test_only_the_same_attempt_of_the_same_person_repeats():
    pictures = [face(*key).pixels.tobytes() for key in [(0, 0), (0, 1), (1, 0), (15, 0), (0, 0)]]
    assert pictures[0] == pictures[-1]
    assert len(set(pictures)) == 4

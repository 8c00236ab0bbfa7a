import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.samples import Image, UnitAnswer
from biostation.edge.modalities.vein import TRAIT
from biostation.edge.modalities.vein.capture import MOST_HAND_FRAMES
from tests.edge.modalities.vein.pictures import close_up, fist, levels, moved, noise

EMPTY = [noise(3, 2), noise(40, 5), np.zeros((280, 376), np.uint8)]
HAND = fist()


def capture(frames):
    """The number of frames after which the capture was complete (None if it never was), and the endpointer."""
    endpointer = TRAIT.endpointer()
    return next((n for n, pixels in enumerate(frames, 1) if endpointer.feed(Image(pixels))), None), endpointer


def test_it_waits_for_the_hand_to_come_to_rest():
    arriving = [moved(HAND, shift=(x, 0)) for x in (-180, -120, -60, -20)]
    resting = [levels(HAND + (noise(128, 3, seed=seed) - 128.0)) for seed in range(5)]
    taken, endpointer = capture(EMPTY + arriving + resting)
    assert taken == len(EMPTY + arriving) + 3
    assert endpointer.sample().pixels is resting[2]


def test_a_hand_that_fills_the_picture_must_rest_too():
    sliding = [close_up(moved(HAND, shift=(x, 0))) for x in (-12, -8, -4, 0)]
    assert capture(sliding)[0] is None
    assert capture(sliding + sliding[-1:] * 2)[0] == 6


@pytest.mark.parametrize(("after", "taken"), [([], None), (EMPTY, 7)])
def test_a_single_frame_is_enough(after, taken):
    count, endpointer = capture([*EMPTY, HAND, *after])
    assert count == taken
    assert endpointer.sample().pixels is HAND


def test_a_well_exposed_frame_beats_steady_glare():
    glare = HAND.copy()
    glare[110:170, 150:230] = 255
    _, endpointer = capture([glare] * 5 + [moved(HAND, shift=(30, 0))] + EMPTY)
    assert endpointer.sample().pixels.max() < 255


def test_a_restless_hand_is_taken_in_the_end():
    assert capture([HAND, moved(HAND, shift=(30, 0))] * MOST_HAND_FRAMES)[0] == MOST_HAND_FRAMES


def test_nothing_replaces_a_complete_sample():
    _, endpointer = capture([HAND] * 3)
    assert all(endpointer.feed(Image(fist(1))) for _ in range(5))
    assert endpointer.sample().pixels is HAND


@pytest.mark.parametrize(
    ("frames", "cause"), [([], "no hand"), (EMPTY * 3, "no hand"), ([levels(HAND * 2.0), *EMPTY], "over-exposed")]
)
def test_without_a_usable_hand_it_says_why(frames, cause):
    taken, endpointer = capture(frames)
    assert taken is None
    with pytest.raises(TryAgain, match=cause):
        endpointer.sample()


def test_a_units_answer_is_complete_at_once():
    endpointer, answer = TRAIT.endpointer(), UnitAnswer("desk-1", 4, matched=False)
    assert endpointer.feed(answer)
    assert endpointer.sample() is answer

import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.samples import Image
from biostation.edge.modalities.fingerprint import TRAIT
from biostation.simulators.people.fingerprint import fingerprint

BLANK = Image(np.full((192, 192), 255, np.uint8))


def test_the_first_usable_frame_ends_the_capture():
    capture, touch = TRAIT.endpointer(), fingerprint(0, 0)
    assert [capture.feed(frame) for frame in (BLANK, touch, fingerprint(1, 0))] == [False, True, True]
    assert capture.sample() is touch


def test_without_a_usable_frame_the_latest_refusal_is_given():
    capture = TRAIT.endpointer()
    with pytest.raises(TryAgain, match="No fingerprint"):
        capture.sample()
    assert not capture.feed(Image(BLANK.pixels[:8]))
    with pytest.raises(TryAgain, match="sides"):
        capture.sample()

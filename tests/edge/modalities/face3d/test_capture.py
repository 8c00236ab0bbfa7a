import pytest

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.edge.modalities.face3d import TRAIT
from biostation.edge.modalities.face3d.capture import MOST_FRAMES
from biostation.edge.modalities.face3d.segmentation import CLOSER_HINT, FACE_HINT
from biostation.simulators.people.face3d import flat_picture
from tests.edge.modalities.face3d.scenes import frame, person

EMPTY, PICTURE, FAR = frame(), flat_picture(0), frame(person(place_mm=(0, 0, 1600)))
FRONTAL, NEARLY_FRONTAL, TURNED = (frame(person(turn_deg=(0, yaw, 0))) for yaw in (0, 14, 45))


def _capture(frames):
    """The endpointer, and how many frames it took; None if it wanted more."""
    endpointer = TRAIT.endpointer()
    return endpointer, next((count for count, one in enumerate(frames, 1) if endpointer.feed(one)), None)


@pytest.mark.parametrize(
    ("frames", "taken", "chosen"),
    [
        ([EMPTY] * 5 + [FAR, TURNED, NEARLY_FRONTAL, FRONTAL, NEARLY_FRONTAL, FRONTAL], 10, FRONTAL),
        ([EMPTY, FRONTAL, EMPTY, EMPTY, EMPTY], 4, FRONTAL),
        ([EMPTY, TURNED], None, TURNED),
        ([TURNED] * 60, MOST_FRAMES, TURNED),
        ([PICTURE] + [FRONTAL] * 3, 4, FRONTAL),
        ([FRONTAL, PICTURE, PICTURE], None, PICTURE),
    ],
)
def test_picks_the_most_frontal_frame(frames, taken, chosen):
    endpointer, count = _capture(frames)
    assert count == taken
    assert endpointer.sample() is chosen


@pytest.mark.parametrize("frames", [[EMPTY, PICTURE, EMPTY, EMPTY], [PICTURE] * MOST_FRAMES])
def test_a_picture_reaches_the_matcher(frames):
    endpointer, count = _capture(frames)
    assert count == len(frames)
    with pytest.raises(SpoofSuspected):
        TRAIT.matchers[0].shipped().extract(endpointer.sample())


def test_the_next_client_cannot_enter_a_complete_capture():
    endpointer, _ = _capture([NEARLY_FRONTAL] * 3)
    assert endpointer.feed(FRONTAL)
    assert endpointer.sample() is NEARLY_FRONTAL


@pytest.mark.parametrize(("frames", "hint"), [([], FACE_HINT), ([EMPTY] * 3, FACE_HINT), ([FAR, EMPTY], CLOSER_HINT)])
def test_without_a_face_the_hint_says_why(frames, hint):
    endpointer, count = _capture(frames)
    with pytest.raises(TryAgain) as refusal:
        endpointer.sample()
    assert (count, refusal.value.remedy) == (None, hint)

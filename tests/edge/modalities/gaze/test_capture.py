import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.samples import GazeTrace
from biostation.edge.modalities.gaze import TRAIT
from biostation.edge.modalities.gaze.capture import ENOUGH_S, MOST_KEPT
from biostation.simulators.people.gaze import gaze
from tests.edge.modalities.gaze.traces import part, without

TRACE = gaze(0, 0)


@pytest.mark.parametrize("readings", [1, 7, 1000])
def test_it_ends_after_ten_seconds_however_the_stream_is_cut(readings):
    endpointer = TRAIT.endpointer()
    ended = [endpointer.feed(part(TRACE, slice(first, first + readings))) for first in range(0, 700, readings)]
    assert ended[-1]
    sample = endpointer.sample()
    assert sample.time_s[-1] == pytest.approx(ENOUGH_S, abs=0.02)
    np.testing.assert_array_equal(sample.position_px, TRACE.position_px[: len(sample.time_s)])


def test_time_spent_looking_away_does_not_count():
    endpointer = TRAIT.endpointer()
    assert not endpointer.feed(without(TRACE, 1, 6))
    assert endpointer.sample().time_s[-1] == TRACE.time_s[-1]


def test_no_eyes_get_a_hint():
    endpointer = TRAIT.endpointer()
    assert not endpointer.feed(part(TRACE, slice(0)))
    with pytest.raises(TryAgain, match="no eyes"):
        endpointer.sample()


def test_a_stuck_clock_cannot_fill_the_memory():
    endpointer = TRAIT.endpointer()
    assert endpointer.feed(GazeTrace(np.zeros(2 * MOST_KEPT), np.ones((2 * MOST_KEPT, 2))))
    assert len(endpointer.sample().time_s) == MOST_KEPT

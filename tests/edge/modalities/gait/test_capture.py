import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.samples import Motion
from biostation.edge.modalities.gait import TRAIT
from biostation.edge.modalities.gait.capture import ENOUGH_CYCLES
from biostation.edge.modalities.gait.quality import find_walk
from biostation.simulators.people.gait import gait
from tests.edge.modalities.gait.motions import at_rest, joined, part

WALK = gait(1, 0)
HALF_WALK = part(WALK, slice(750))


def captured(stream, readings=10):
    """When the capture ended, if it did, and its sample."""
    endpointer = TRAIT.endpointer()
    for first in range(0, len(stream.time_s), readings):
        if endpointer.feed(part(stream, slice(first, first + readings))):
            return stream.time_s[first], endpointer.sample()
    return None, endpointer.sample()


def test_it_ends_when_the_walk_stops_and_drops_the_wait():
    ended_s, sample = captured(joined(at_rest(WALK, 60), HALF_WALK, at_rest(WALK, 2.5)))
    assert 67.5 < ended_s < 70
    assert 58 < sample.time_s[0] < 60


def test_it_ends_after_enough_walking():
    ended_s, sample = captured(joined(WALK, WALK, WALK))
    assert ended_s < 25
    assert len(find_walk(sample).cycles) >= ENOUGH_CYCLES - 1


def test_a_turn_does_not_end_it_but_long_fidgeting_does():
    turn, fidgeting = (at_rest(WALK, seconds, noise_g=0.1) for seconds in (5, 12))
    ended_s, _ = captured(joined(HALF_WALK, turn, HALF_WALK, fidgeting))
    assert 26 < ended_s < 31


def test_the_size_of_the_pieces_does_not_matter():
    stream = joined(at_rest(WALK, 0.5), WALK, at_rest(WALK, 2.5), WALK)
    small, whole = (captured(stream, readings)[1] for readings in (1, len(stream.time_s)))
    assert np.array_equal(small.time_s, whole.time_s)


def test_a_stream_that_breaks_off_still_gives_its_walk():
    ended_s, sample = captured(HALF_WALK)
    assert ended_s is None
    assert np.ptp(sample.time_s) > 7


def test_a_long_silence_of_the_unit_is_survived():
    stream = joined(at_rest(WALK, 4), WALK, at_rest(WALK, 2.5))
    ended_s, _ = captured(Motion(stream.time_s + 1e6 * (stream.time_s > 3), stream.acceleration_g))
    assert ended_s > 1e6


@pytest.mark.parametrize("seconds", [0, 10])
def test_no_walk_is_no_sample(seconds):
    endpointer = TRAIT.endpointer()
    assert not endpointer.feed(at_rest(WALK, seconds))
    with pytest.raises(TryAgain):
        endpointer.sample()


def test_real_walks_are_captured_from_their_streams(real_data):
    paths = sorted(real_data.glob("gait-*/s0*/session1-bout1.csv"))
    assert paths
    for path in paths:
        _, sample = captured(TRAIT.read_file(path), readings=50)
        assert find_walk(sample).features({}).quality == 1, path

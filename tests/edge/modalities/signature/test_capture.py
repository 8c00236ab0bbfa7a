import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.samples import Motion
from biostation.edge.modalities.signature.capture import SignatureEndpointer
from biostation.edge.modalities.signature.features import motion_features
from biostation.edge.modalities.signature.writing import joined, part
from biostation.simulators.people.pen_motion import pen_motion
from biostation.simulators.people.signature import signature

TRACE = signature(0, 0)
MOTION = pen_motion(TRACE, 0)


def then(first, gap_s, second):
    return joined(first, replace(second, time_s=second.time_s - second.time_s[0] + first.time_s[-1] + gap_s))


def rest(seconds, like):
    held = np.full(int(100 * seconds), like)
    return Motion(np.arange(len(held)) / 100, MOTION.acceleration_g[held], MOTION.rotation_dps[held])


def capture(stream, piece=7):
    """The endpointer, and the stream's time when it called the sample complete."""
    endpointer = SignatureEndpointer()
    for start in range(0, len(stream.time_s), piece):
        readings = part(stream, slice(start, start + piece))
        if endpointer.feed(readings):
            return endpointer, readings.time_s[-1]
    return endpointer, None


@pytest.mark.parametrize("piece", [1, 7, 10_000])
def test_a_long_lift_ends_a_trace_and_an_earlier_tap_is_dropped(piece):
    tap = part(TRACE, slice(5))
    endpointer, ended_s = capture(then(then(tap, 3, TRACE), 2.1, signature(1, 0)), piece)
    assert ended_s is not None
    np.testing.assert_array_equal(endpointer.sample().position, TRACE.position)


def test_a_shorter_lift_belongs_to_the_signature_and_a_quiet_pen_still_gives_it():
    endpointer, ended_s = capture(then(TRACE, 1.8, TRACE))
    assert ended_s is None
    assert len(endpointer.sample().time_s) == 2 * len(TRACE.time_s)


@pytest.mark.parametrize("piece", [3, 50, 10_000])
def test_rest_ends_a_motion_and_an_earlier_knock_is_dropped(piece):
    before = rest(4, like=0)
    before.acceleration_g[100:105] += 0.5
    signed = then(before, 0.01, MOTION)
    endpointer, ended_s = capture(then(then(signed, 0.01, rest(2.5, like=-1)), 0.01, MOTION), piece)
    assert piece > 50 or 0.8 < ended_s - signed.time_s[-1] < 1.5
    found, whole = (motion_features(motion).arrays["vectors"] for motion in (endpointer.sample(), MOTION))
    np.testing.assert_allclose(found, whole, atol=1e-6)


def test_endless_writing_is_cut_off():
    stream = TRACE
    for _ in range(20):
        stream = then(stream, 0.2, TRACE)
    assert 30 < capture(stream, 50)[1] < 31


@pytest.mark.parametrize("stream", [part(TRACE, slice(0)), part(TRACE, slice(3)), rest(5, like=0)])
def test_no_signature_gives_a_hint(stream):
    endpointer, ended_s = capture(stream)
    assert ended_s is None
    with pytest.raises(TryAgain, match="no signature began"):
        endpointer.sample()


def test_a_long_wait_is_not_kept():
    waiting = rest(600, like=0)
    tracemalloc.start()
    capture(waiting, 200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < waiting.acceleration_g.nbytes

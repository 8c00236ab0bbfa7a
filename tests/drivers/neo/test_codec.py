"""The version reply is the one frame that the maker publishes; the others are derived from its libraries' layouts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.drivers.neo import messages
from biostation.drivers.neo.frames import Frame, FrameReader
from biostation.drivers.neo.messages import Event, Status, Version
from biostation.drivers.neo.strokes import StrokeDecoder
from tests.drivers.neo import vectors
from tests.drivers.neo.vectors import DOT, DOWN, PAGE, UP, T


def frames(data):
    return FrameReader().feed(data)


def decode(data):
    (chunk,) = StrokeDecoder(852, epoch_ms=T - 1000, epoch_s=50).feed(frames(data), arrival_s=52)
    return chunk


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (messages.VERSION_REQUEST, vectors.VERSION_REQUEST),
        (messages.STATUS_REQUEST, bytes.fromhex("C0 04 00 00 C1")),
        (messages.set_clock(T), bytes.fromhex("C0 05 09 00 01 00 68 E5 CF 8B 01 00 00 C1")),
        (messages.KEEP_NO_STROKES, bytes.fromhex("C0 05 02 00 07 00 C1")),
        (messages.LIVE_DATA_REQUEST, bytes.fromhex("C0 11 02 00 FF FF C1")),
    ],
)
def test_requests(request_, expected):
    assert request_.encode() == expected


def test_replies():
    version, status = frames(vectors.VERSION + vectors.STATUS)
    assert (version.command, version.result, len(version.payload)) == (0x81, 0, 65)
    assert Version.parse(version.payload) == ("NWP-F30", "1.00", "2.18")
    assert Status.parse(status.payload) == (False, 10, 0, 852, 80)


def test_a_pen_that_states_no_greatest_force_gets_the_makers_default():
    assert Status.parse(bytes(23)).max_force == 852


def test_a_refusal_needs_no_length():
    assert frames(bytes.fromhex("C0 91 01 C1")) == [Frame(0x91, result=1)]


def test_a_stroke():
    chunk = decode(DOWN + PAGE + DOT + UP)
    np.testing.assert_allclose(chunk.sample.time_s, [1.008])
    np.testing.assert_allclose(chunk.sample.position, [[125.25 * 2.370667, -40.5 * 2.370667]], rtol=1e-6)
    np.testing.assert_allclose(chunk.sample.pressure, [448 / 852])
    assert (chunk.lost, chunk.lost_is_exact) == (0, True)
    assert frames(DOT)[0].encode() == DOT


def test_a_loss_at_the_end_of_a_stroke_is_reported_without_points():
    chunk = decode(DOWN + PAGE + UP)
    assert (len(chunk), chunk.lost, chunk.lost_is_exact) == (0, 1, True)


def test_an_eraser_leaves_no_points():
    erasing = Frame(Event.DOWN, b"\x01" + T.to_bytes(8, "little") + b"\x01" + bytes(4))
    assert StrokeDecoder(852, T, 0).feed([erasing, *frames(PAGE + DOT + UP)], 1) == []


@given(st.lists(st.binary(max_size=40), max_size=5), st.integers(1, 30), st.binary(max_size=20))
def test_frames_survive_any_cut_and_a_broken_frame_before_them(payloads, size, junk):
    sent = [Frame(Event.DOT, payload) for payload in payloads]
    stream = b"\xc0" + junk.replace(b"\xc1", b"") + b"".join(frame.encode() for frame in sent)
    reader = FrameReader()
    assert [frame for at in range(0, len(stream), size) for frame in reader.feed(stream[at : at + size])] == sent


@given(st.lists(st.tuples(st.sampled_from(Event), st.binary(max_size=20))), st.binary())
def test_nonsense_never_crashes_and_never_turns_time_back(events, noise):
    received = [*(Frame(*event) for event in events), *frames(noise)]
    for chunk in StrokeDecoder(852, T, 0).feed(received, 1):
        assert (np.diff(chunk.sample.time_s) > 0).all() and np.isfinite(chunk.station_time_s).all()

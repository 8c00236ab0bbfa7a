import numpy as np
import pytest

from biostation.core.samples import Audio, Image, Motion
from biostation.drivers.chunk import Chunk, ChunkBuffer


def motion(count, lost=0):
    return Chunk(Motion(np.arange(count), np.ones((count, 3))), 100.0 + np.arange(count), lost)


def test_only_fresh_readings_are_kept():
    fresh = motion(5).since(102.5)
    assert (fresh.sample.time_s.tolist(), len(fresh.sample.acceleration_g), len(fresh)) == ([3, 4], 2, 2)
    assert motion(5).since(105) is None
    assert Chunk(Audio(np.arange(3), 1), np.arange(3.0)).since(1).sample.waveform.tolist() == [1, 2]


def test_a_frame_is_kept_or_dropped_whole():
    frame = Chunk(Image(np.zeros((4, 4), np.uint8)), np.array([7.0]))
    assert (frame.since(6), frame.since(8)) == (frame, None)


@pytest.mark.parametrize(("limit", "value"), [("MOST_BUFFERED_BYTES", 500), ("MOST_BUFFERED_S", -1)])
def test_overflow_is_counted_as_loss(monkeypatch, limit, value):
    monkeypatch.setattr(f"biostation.drivers.chunk.{limit}", value)
    buffer = ChunkBuffer()
    for _ in range(4):
        buffer.put(motion(10, lost=1))
    assert buffer.take().lost == 34
    assert not buffer

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.camera.stream import MOST_SETTLING_FRAMES, Frame, FrameStream


def live(seed, level=100):
    return np.random.default_rng(seed).integers(level, level + 20, (64, 64, 3), np.uint8)


def fed(frames, times_s=None, stamped=True):
    stream, times_s = FrameStream(), times_s or [1 + index / 30 for index in range(len(frames))]
    return [
        chunk
        for pixels, time_s in zip(frames, times_s, strict=True)
        for chunk in stream.feed(Frame(pixels, time_s if stamped else -1, 100 + time_s))
    ]


def test_frames_are_skipped_until_the_exposure_settles():
    chunks = fed([live(index, min(10 * index, 120)) for index in range(20)])
    assert len(chunks) == 6 and all(chunk.sample.pixels.min() >= 120 for chunk in chunks)


def test_a_flickering_light_does_not_keep_it_waiting():
    assert len(fed([live(index, 50 + 50 * (index % 2)) for index in range(MOST_SETTLING_FRAMES + 3)])) == 3


@pytest.mark.parametrize("ring", [1, 4])
def test_repeats_are_dropped_and_then_are_a_fault(ring):
    assert len(fed([live(index % ring) for index in range(25)])) == ring
    with pytest.raises(DeviceError, match="frozen") as raised:
        fed([live(index % ring) for index in range(50)])
    assert raised.value.fault is Fault.SILENT


def test_a_covered_lens_is_not_frozen():
    assert len(fed([np.zeros((64, 64, 3), np.uint8)] * 80)) == 80 - MOST_SETTLING_FRAMES


@pytest.mark.parametrize("stamped", [True, False])
def test_a_gap_is_an_estimated_loss(stamped):
    numbers = [*range(1, 12), *range(15, 20)]
    chunks = fed([live(number) for number in numbers], [number / 30 for number in numbers], stamped)
    assert [(chunk.lost, chunk.lost_is_exact) for chunk in chunks if chunk.lost] == [(3, False)]


def test_a_lower_rate_in_dim_light_soon_stops_counting_as_loss():
    times_s = np.cumsum([1 / 30] * 20 + [1 / 10] * 20).tolist()
    assert not any(chunk.lost for chunk in fed([live(index) for index in range(40)], times_s)[-15:])

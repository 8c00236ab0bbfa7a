import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.drivers.witmotion import frames
from biostation.drivers.witmotion.stream import LongStream, ShortStream

RECORDED = bytes.fromhex(
    "55 61 EE FF 00 00 04 08 00 00 00 00 00 00 00 00 65 00 D4 30"
    "55 61 EC FF 01 00 04 08 00 00 00 00 00 00 00 00 64 00 D4 30"
)
RECORDED_G = [[-0.008789, 0, 1.001953], [-0.009766, 0.000488, 1.001953]]
DERIVED = bytes.fromhex("5551EEFF00000408D00978 5552A4009AF900000000DE 555300006500D430000011")


def clock(minute, second, millisecond):
    body = bytes([0x55, 0x50, 26, 1, 1, 0, minute, second]) + millisecond.to_bytes(2, "little")
    return body + bytes([sum(body) % 256])


def test_commands():
    asked = [(frames.LOCK, frames.UNLOCKED), (frames.RATE, 9), (frames.BANDWIDTH, 2), (frames.READ, 0x3A)]
    assert [frames.command(*each).hex() for each in asked] == ["ffaa6988b5", "ffaa030900", "ffaa1f0200", "ffaa273a00"]


def test_answers_to_reads():
    (short,) = frames.short_frames().feed(bytes.fromhex("55 5F 09 00 06 00 00 00 00 00 C3"))
    assert frames.registers(short, frames.RATE) == {3: frames.RATE_100_HZ, 4: frames.BAUD_CODES[115_200], 5: 0, 6: 0}
    long = frames.long_frames().feed(bytes.fromhex("55 71 3A 00 68 01 69 00 7A 00") + bytes(10) + RECORDED)[0]
    assert list(frames.registers(long, 0x3A).items())[:3] == [(0x3A, 360), (0x3B, 105), (0x3C, 122)]
    assert frames.registers(long, frames.RATE) is None


@given(st.integers(1, 19), st.integers(1, 50))
def test_long_frames_from_mid_frame_in_any_pieces(torn, piece):
    data, stream = RECORDED[torn:20] + RECORDED + RECORDED[:2], LongStream()
    chunks = [chunk for at in range(0, len(data), piece) for chunk in stream.feed(data[at : at + piece], 1.0)]
    np.testing.assert_allclose(np.vstack([chunk.sample.acceleration_g for chunk in chunks]), RECORDED_G, atol=1e-6)


def test_short_frames_are_timed_by_the_sensor_across_the_hour():
    damaged = DERIVED[:3] + b"\0" + DERIVED[4:]
    data = b"\x55" + clock(59, 59, 990) + DERIVED + clock(0, 0, 0) + damaged + clock(0, 0, 10) + DERIVED
    (chunk,) = ShortStream().feed(data, 1.0)
    np.testing.assert_allclose(chunk.sample.acceleration_g, [RECORDED_G[0]] * 2, atol=1e-6)
    assert (np.diff(chunk.sample.time_s).item(), chunk.lost) == (pytest.approx(0.02), 1)


def test_a_vibration_sensors_longer_frames_give_nothing():
    assert LongStream().feed((RECORDED[:20] + bytes(8)) * 10, 1.0) == []


@given(st.binary(max_size=200))
def test_noise_costs_no_later_reading(noise):
    assert frames.short_frames().feed(noise + 2 * DERIVED)[-3:] == [DERIVED[:11], DERIVED[11:22], DERIVED[22:]]

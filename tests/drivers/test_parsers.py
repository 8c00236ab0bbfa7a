"""Every protocol's parser, and every driver's dialogue, against bytes that are split, cut and corrupted."""

import struct
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biostation.core.errors import DeviceError
from biostation.drivers import DRIVERS, Chunk
from biostation.drivers.gazepoint.messages import Message, MessageReader
from biostation.drivers.metawear import messages as metawear
from biostation.drivers.metawear.stream import MotionStream
from biostation.drivers.mr100.rows import RowLayout
from biostation.drivers.mr100.stream import RowStream
from biostation.drivers.neo.frames import Frame, FrameReader
from biostation.drivers.r503 import packets as r503
from biostation.drivers.tap import Traffic, Way
from biostation.drivers.witmotion import frames as wit
from biostation.drivers.xg import packets as xg
from biostation.simulators.recordings import Recording, replay
from tests.recordings import record

DAMAGED, GOOD, TRAILING = range(1, 6), range(6, 16), range(16, 40)
WITHOUT_BYTES = ("colour-camera", "infrared-camera", "realsense", "microphone")  # their libraries do the parsing


def short_frame(number):
    body = bytes([0x55, wit.ACCELERATION, number]) + bytes(7)
    return body + bytes([sum(body) & 0xFF])


def row_numbers():
    stream = RowStream(RowLayout(counts_per_g=1))
    return lambda data: [int(x) for chunk in stream.feed(data, 0) for x in chunk.sample.acceleration_g[:, 0]]


def numbers(reader, number_of):
    def start():
        feed = reader().feed
        return lambda data: [number_of(frame) for frame in feed(data)]

    return start


# The bytes of a numbered frame, and the maker of a function from bytes to the numbers found in them.
PARSERS = {
    "neo": (lambda n: Frame(0x6C, bytes([n, 0xC0, 0x7D])).encode(), numbers(FrameReader, lambda f: sum(f.payload[:1]))),
    "gazepoint": (
        lambda n: Message("REC", {"CNT": chr(64 + n)}).encode(),
        numbers(MessageReader, lambda message: sum(message.values.get("CNT", "").encode()) - 64),
    ),
    "mr100": (lambda n: b"%d,%d,0,1\r\n" % (10 * n, n), row_numbers),
    "witmotion short": (short_frame, numbers(wit.short_frames, lambda frame: frame[2])),
    "witmotion long": (lambda n: bytes([0x55, wit.MOTION, n]) + bytes(17), numbers(wit.long_frames, lambda f: f[2])),
    "r503": (lambda n: r503.Packet(2, bytes([n])).encode(), numbers(r503.PacketReader, lambda p: p.payload[0])),
    "xg": (lambda n: xg.Packet(n).encode(), numbers(xg.PacketReader, lambda packet: packet.command)),
}
wounds = st.tuples(st.floats(0, 1), st.integers(0, 30), st.binary(max_size=30))  # where, bytes cut, bytes put in


def wounded(data, where, cut, noise):
    at = int(where * len(data))
    return data[:at] + noise + data[at + cut :]


@pytest.mark.parametrize("name", PARSERS)
@given(st.lists(wounds, max_size=4), st.lists(st.integers(0, 900), max_size=40))
def test_a_parser_finds_the_good_frames_after_any_damage_in_any_pieces(name, damage, cuts):
    """The first good frame may be taken for the rest of a torn one."""
    encode, start = PARSERS[name]
    torn = b"".join(map(encode, DAMAGED))
    for wound in damage:
        torn = wounded(torn, *wound)
    data, feed = torn + b"".join(map(encode, [*GOOD, *TRAILING])), start()
    found = [number for a, b in pairwise([0, *sorted(cuts), None]) for number in feed(data[a:b])]
    wanted = [*GOOD[1:], *TRAILING[:-1]]
    assert wanted in (found[-len(wanted) :], found[-len(wanted) - 1 : -1])


@given(st.lists(st.tuples(st.integers(2, 11), wounds), max_size=6))
def test_a_motion_pen_pairs_its_sensors_again_after_damaged_messages(damage):
    """The first pair is spared: nothing tells its loss from a sensor that starts late."""
    sensors = metawear.SENSORS[metawear.ACCELEROMETER, 4], metawear.SENSORS[metawear.GYROSCOPE, 1]
    messages = [s.message(s.packed_register) + struct.pack("<9h", *[n] * 9) for n in range(40) for s in sensors]
    for index, wound in damage:
        messages[index] = wounded(messages[index], *wound)
    last = MotionStream(*sensors).feed(messages, 0)[0].sample
    counts = last.acceleration_g[-1, 0] * 4096, last.rotation_dps[-1, 0] * 32.8
    assert counts == pytest.approx((39, 39))


@pytest.mark.parametrize("name", [name for name in DRIVERS.names() if name not in WITHOUT_BYTES])
def test_a_driver_meets_any_damage_to_its_dialogue_with_samples_or_a_fault(name, tmp_path, monkeypatch):
    record(tmp_path / "a.mcap", name)
    recording = Recording(tmp_path / "a.mcap")
    traffic = list(recording.events(name, Traffic))
    received = [index for index, each in enumerate(traffic) if each.way is Way.RECEIVED]

    @settings(max_examples=40)
    @given(st.lists(st.tuples(st.integers(0, 200), wounds), min_size=1, max_size=5))
    def check(damage):
        damaged = list(traffic)
        for which, wound in damage:
            first, *others = damaged[index := received[which % len(received)]].packets
            damaged[index] = replace(damaged[index], packets=(wounded(first, *wound), *others))
        monkeypatch.setattr(recording, "events", lambda *_: iter(damaged))
        events = list(replay(recording, name))
        assert all(isinstance(event, Chunk | DeviceError) for event in events)
        times_s = np.concatenate([[], *(event.station_time_s for event in events if isinstance(event, Chunk))])
        assert np.isfinite(times_s).all() and (np.diff(times_s) > 0).all()

    check()

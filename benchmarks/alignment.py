"""How well the devices' readings line up on the station's clock: `python -m benchmarks.alignment [--minutes 60]`.

Each device's packets go through its driver's own codec on a virtual clock. The devices and the radio are simulated.
"""

import argparse
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from biostation.cli.output import print_table
from biostation.core.samples import Floats
from biostation.drivers import Chunk
from biostation.drivers.driver import POLL_PAUSE_S
from biostation.drivers.gazepoint.messages import Message, MessageReader
from biostation.drivers.gazepoint.stream import GazeStream
from biostation.drivers.metawear import messages as metawear
from biostation.drivers.metawear.stream import MotionStream
from biostation.drivers.microphone import BLOCK_FRAMES, RATE_HZ, BlockDecoder
from biostation.drivers.mr100.rows import RowLayout
from biostation.drivers.mr100.stream import RowStream
from biostation.drivers.neo import messages as neo
from biostation.drivers.neo.frames import Frame, FrameReader
from biostation.drivers.neo.strokes import StrokeDecoder
from biostation.drivers.realsense import STAMP_WRAP_MS, DepthDecoder
from biostation.drivers.witmotion import frames as wit
from biostation.drivers.witmotion.stream import HOUR_MS, LongStream, ShortStream

LATENCY_S = 0.002  # the link's fixed part, which no station can measure; it is declared and taken off
BATCHES_S = (0.030, 0.045)
NOTIFICATION_JITTER_S = 0.003  # assumed for BlueZ and D-Bus; a notification is stamped as it comes
SKEWS_PPM = (-200, 60, 200)
MOST_ERROR_S = 0.002
START_S = 5000.0  # on the station's clock
WRAP_AFTER_MS = 200_000
SIGNING_S, SIGNING_EVERY_S = 6, 30
DOT_MS, DOTS_A_STROKE = 8, 75


@dataclass(frozen=True)
class Stream:
    """Times are on the device's clock."""

    sent_s: Floats  # of each packet
    packets: Sequence[Any]
    decode: Callable[[Sequence[Any], float], list[Chunk]]
    taken_s: Floats | None = None  # of each reading, where a packet is not one reading
    jitter_s: float = POLL_PAUSE_S  # from a batch's arrival until the driver reads the time


def mr100(seconds: float) -> Stream:
    time_s, stream = np.arange(0, seconds, 0.01), RowStream(RowLayout())
    stream.feed(b"\n", START_S)
    packets = [b"%d,0,0,340\r\n" % ((round(1000 * each) - WRAP_AFTER_MS) % 2**32) for each in time_s]
    return Stream(time_s, packets, lambda batch, arrival_s: stream.feed(b"".join(batch), arrival_s))


def witmotion_short(seconds: float) -> Stream:
    def frame(kind: int, payload: bytes) -> bytes:
        body = wit.MARKER + bytes([kind]) + payload
        return body + bytes([sum(body) & 0xFF])

    def packet(time_s: float) -> bytes:
        minute, ms = divmod((round(1000 * time_s) - WRAP_AFTER_MS) % HOUR_MS, 60_000)
        return frame(wit.CLOCK, struct.pack("<4xBBH", minute, *divmod(ms, 1000))) + frame(wit.ACCELERATION, bytes(8))

    time_s, stream = np.arange(0, seconds, 0.01), ShortStream()
    return Stream(time_s, list(map(packet, time_s)), lambda batch, arrival_s: stream.feed(b"".join(batch), arrival_s))


def gazepoint(seconds: float) -> Stream:
    time_s, reader, stream = np.arange(0, seconds, 1 / 60), MessageReader(), GazeStream((1920, 1080))
    gaze = {"BPOGX": "0.5", "BPOGY": "0.5", "BPOGV": "1"}
    packets = [Message("REC", {"CNT": str(n), "TIME": f"{each:.5f}", **gaze}).encode() for n, each in enumerate(time_s)]
    return Stream(time_s, packets, lambda batch, arrival_s: stream.feed(reader.feed(b"".join(batch)), arrival_s))


def realsense(seconds: float) -> Stream:
    time_s, decoder, counts = np.arange(0, seconds, 1 / 30), DepthDecoder(0.001, 380, (0, 0)), np.ones((1, 1))
    packets = list(enumerate(((1000 * time_s - WRAP_AFTER_MS) % STAMP_WRAP_MS).tolist()))
    return Stream(time_s, packets, lambda batch, arrival_s: [decoder.decode(counts, *f, arrival_s) for f in batch])


def neo_pen(seconds: float) -> Stream:
    """It is silent between signatures. Its event counter wraps every two seconds of writing."""
    epoch_ms, stroke_ms = 1_700_000_000_000, DOT_MS * (DOTS_A_STROKE + 25)
    events: list[tuple[int, int, bytes]] = []
    for signature_ms in range(0, int(1000 * seconds), 1000 * SIGNING_EVERY_S):
        for down_ms in range(signature_ms, signature_ms + 1000 * SIGNING_S, stroke_ms):
            events.append((down_ms, neo.Event.DOWN, neo.STAMP.pack(epoch_ms + down_ms) + bytes(5)))
            dot = neo.DOT.pack(DOT_MS, 400, 10, 10, 0, 0)
            events += [(down_ms + DOT_MS * n, neo.Event.DOT, dot) for n in range(1, DOTS_A_STROKE + 1)]
            events.append((events[-1][0], neo.Event.UP, neo.STAMP.pack(epoch_ms + events[-1][0])))
    packets = [Frame(kind, bytes([n % 256]) + payload).encode() for n, (_, kind, payload) in enumerate(events)]
    sent_s, is_dot = np.array([ms for ms, _, _ in events]) / 1000, [kind == neo.Event.DOT for _, kind, _ in events]
    reader, strokes = FrameReader(), StrokeDecoder(neo.DEFAULT_MAX_FORCE, epoch_ms, START_S)

    def decode(batch: Sequence[bytes], arrival_s: float) -> list[Chunk]:
        return strokes.feed(reader.feed(b"".join(batch)), arrival_s)

    return Stream(sent_s, packets, decode, sent_s[is_dot], NOTIFICATION_JITTER_S)


def witmotion_long(seconds: float) -> Stream:
    time_s, stream = np.arange(0, seconds, 0.01), LongStream()
    packets = [wit.LONG_STARTS[0].ljust(wit.LONG_BYTES, b"\0")] * len(time_s)
    return Stream(time_s, packets, lambda batch, arrival_s: stream.feed(b"".join(batch), arrival_s))


def metawear_pen(seconds: float) -> Stream:
    sensors = metawear.SENSORS[metawear.ACCELEROMETER, 4], metawear.SENSORS[metawear.GYROSCOPE, 1]
    pair = [sensor.message(sensor.packed_register).ljust(metawear.PACKED_BYTES, b"\0") for sensor in sensors]
    time_s, stream = np.arange(0, seconds, 0.01), MotionStream(*sensors)
    sent_s = np.repeat(time_s[metawear.PACKED_READINGS - 1 :: metawear.PACKED_READINGS], 2)
    return Stream(sent_s, pair * (len(sent_s) // 2), stream.feed, time_s, NOTIFICATION_JITTER_S)


def microphone(seconds: float) -> Stream:
    """Only every hundredth reading is judged."""
    native_hz, decoder = 48_000, BlockDecoder(48_000)
    sent_s = np.arange(BLOCK_FRAMES - 1, seconds * native_hz, BLOCK_FRAMES) / native_hz
    count = 0

    def decode(blocks: Sequence[Any], arrival_s: float) -> list[Chunk]:
        nonlocal count
        chunks = decoder.feed(list(blocks), arrival_s)
        first, count = -count % 100, count + sum(map(len, chunks))
        return [chunk[first::100] for chunk in chunks]

    packets = [(bytes(2 * BLOCK_FRAMES), False)] * len(sent_s)
    return Stream(sent_s, packets, decode, np.arange(0, seconds, 100 / RATE_HZ))


CLOCKED = (mr100, witmotion_short, neo_pen, gazepoint, realsense)
CLOCKLESS = (witmotion_long, metawear_pen, microphone)


def errors_s(stream: Stream, skew_ppm: float, batches_s: tuple[float, float] = BATCHES_S, seed: int = 0) -> Floats:
    """Each reading's station time less the truth, from the very first one."""

    def true_s(device_s: Floats) -> Floats:
        return START_S + device_s * (1 + skew_ppm / 1e6)

    batches = _radio(true_s(stream.sent_s), batches_s, stream.jitter_s, np.random.default_rng(seed))
    chunks = (chunk for part, arrival_s in batches for chunk in stream.decode(stream.packets[part], arrival_s))
    station_s = np.concatenate([chunk.station_time_s for chunk in chunks])
    taken_s = stream.sent_s if stream.taken_s is None else stream.taken_s
    return station_s - LATENCY_S - true_s(taken_s[: len(station_s)])


def p99_s(errors: Floats) -> float:
    return float(np.percentile(np.abs(errors), 99))


def _radio(
    ready_s: Floats, batches_s: tuple[float, float], jitter_s: float, random: np.random.Generator
) -> Iterator[tuple[slice, float]]:
    """The packets of each batch, and when the driver takes them to have arrived."""
    count = int((ready_s[-1] - ready_s[0]) / batches_s[0]) + 2
    events_s = ready_s[0] + random.uniform(0, batches_s[0]) + np.cumsum(random.uniform(*batches_s, count))
    arrivals_s = events_s + LATENCY_S + random.uniform(0, jitter_s, count)
    ends = [0, *np.searchsorted(ready_s, events_s, side="right").tolist()]
    for (start, end), arrival_s in zip(pairwise(ends), arrivals_s.tolist(), strict=True):
        if end > start:
            yield slice(start, end), arrival_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    seconds = 60 * parser.parse_args().minutes
    rows, missed = [], False
    for device in (*CLOCKED, *CLOCKLESS):
        varying = [p99_s(errors_s(device(seconds), ppm, seed=seed)) for seed, ppm in enumerate(SKEWS_PPM)]
        locked = p99_s(errors_s(device(seconds), SKEWS_PPM[1], (BATCHES_S[0], BATCHES_S[0])))
        missed |= device in CLOCKED and max(varying) > MOST_ERROR_S
        rows.append([device.__name__, device in CLOCKED, *(f"{1000 * each:.2f}" for each in (*varying, locked))])
    print("The 99th percentile of the error in ms. The last column has a batch exactly every 30 ms.")
    print_table(("device", "clock", *(f"{ppm} ppm" for ppm in SKEWS_PPM), f"{SKEWS_PPM[1]} ppm, even"), rows)
    raise SystemExit(missed)


if __name__ == "__main__":
    main()

"""The band on a serial port."""

from contextlib import ExitStack

import numpy as np

from ankle_band import protocol
from biostation.core.samples import Motion
from biostation.drivers import Chunk, Driver
from biostation.drivers.driver import Poll
from biostation.drivers.links.framing import FrameFinder
from biostation.drivers.links.serial_port import SerialLink, SerialSettings
from biostation.drivers.timing import ClockFit, Counter


class AnkleBand(Driver):
    trait = "gait"
    device_model = "made-up ankle band"
    usual_rate_hz = protocol.RATE_HZ
    Settings = SerialSettings

    def _connect(self, resources: ExitStack) -> Poll:
        link = resources.enter_context(self.wire.link(SerialLink, self.settings.port, self.settings.baud))
        stream = Stream()
        return lambda: stream.feed(link.receive(), self.wire.heard_s)


class Stream:
    """Bytes in, chunks out. It does no I/O, so it can be tested alone."""

    def __init__(self) -> None:
        self._frames = FrameFinder(protocol.MARKER, protocol.FRAME_BYTES, protocol.measure)
        self._counter, self._fit = Counter(protocol.COUNT_WRAP), ClockFit()
        self._last: float | None = None

    def feed(self, data: bytes, arrival_s: float) -> list[Chunk]:
        rows, lost = [], 0
        for count, *axes in map(protocol.decode, self._frames.feed(data)):
            number = self._counter.unwrap(count)
            if self._last is None or number > self._last:  # or else it is a repeat, or came late
                lost += 0 if self._last is None else round(number - self._last - 1)
                rows.append((number, *axes))
                self._last = number
        if not rows:
            return []
        table = np.array(rows, float)
        motion = Motion(table[:, 0] / protocol.RATE_HZ, table[:, 1:] / protocol.COUNTS_PER_G)
        return [Chunk(motion, self._fit.station_times(motion.time_s, arrival_s), lost)]

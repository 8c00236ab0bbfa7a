"""Measurements that are taken inside the station's process."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import psutil

from biostation.core.samples import Sample
from biostation.drivers import Chunk
from biostation.drivers.chunk import series_length
from biostation.edge.sessions.messages import SessionRecord
from biostation.edge.sessions.reception import Reception
from biostation.edge.station.attendant import Request
from biostation.workflows.demo.cast import SyntheticPerson
from biostation.workflows.demo.visitors import Visitor
from biostation.workflows.rig import Rig

QUEUED_RECORDINGS = 6  # each lasts over four seconds, with its rests
SETTLE_S = 2.0


class Stopwatch:
    """A lap runs from a session's last read of any device until its result is stored, and names that trait."""

    def __init__(self, reception: Reception) -> None:
        self.laps: list[tuple[str, float]] = []
        self._last_read: tuple[str, float] | None = None
        for driver in reception.desk.drivers.values():
            driver.read = partial(self._read, driver.trait, driver.read)  # type: ignore[method-assign]
        reception.subscribe(self._stop)

    def _read(self, trait: str, read: Callable[[float], Chunk | None], timeout_s: float) -> Chunk | None:
        chunk = read(timeout_s)
        self._last_read = trait, time.monotonic()
        return chunk

    def _stop(self, record: SessionRecord | None) -> None:
        if record and self._last_read:
            (trait, read_s), self._last_read = self._last_read, None
            self.laps.append((trait, time.monotonic() - read_s))


@dataclass(frozen=True)
class Streaming:
    cores: float  # of the station and its device processes, without the simulators' threads
    pss_bytes: int
    readings: dict[str, int]  # that reached the station, by device
    lost: int  # since the station started, like the restarts
    restarts: int


def stream_everything(rig: Rig, seconds: float) -> Streaming:
    """Someone uses every device at once, and every stream is carried into the station's process."""
    readings: Counter[str] = Counter()

    def count(device: str, piece: Sample) -> None:
        readings[device] += series_length(piece) or 1

    visitor = Visitor(SyntheticPerson(0), first=0)
    recordings = {device: visitor(Request(driver.trait, device, "")) for device, driver in rig.drivers.items()}
    with ExitStack() as taps:
        for device, recording in recordings.items():
            taps.enter_context(rig.tap(device, partial(count, device)))
            for _ in range(QUEUED_RECORDINGS):
                rig.present(device, recording)
        time.sleep(SETTLE_S)
        began_s, cpu_before_s = time.monotonic(), rig.usage().cpu_s + time.process_time()
        readings.clear()
        time.sleep(seconds)
        arrived, usage = {device: readings[device] for device in recordings}, rig.usage()
        cores = (usage.cpu_s + time.process_time() - cpu_before_s) / (time.monotonic() - began_s)
        pss_bytes, devices = usage.pss_bytes + psutil.Process().memory_full_info().pss, rig.health().values()
    lost, restarts = sum(each.lost for each in devices), sum(each.restarts for each in devices)
    return Streaming(cores, pss_bytes, arrived, lost, restarts)

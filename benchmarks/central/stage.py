"""A centre with its clients and stations, and what one load on it costs."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import psutil

from benchmarks.central.clientele import Clientele
from benchmarks.central.deployment import Deployment
from benchmarks.central.load import Visit, load
from biostation.central.link.register import CentreRegister
from biostation.central.servers.processes import Server

FLAT_OUT_STATIONS = 32  # enough to keep every worker busy
PARTS = ("workers", "RabbitMQ", "MongoDB", "stations")
HEADINGS = ["clients", "offered /s", "answered /s", "unanswered", "p50 ms", "p99 ms"]
HEADINGS += [f"{part}, CPU ms each" for part in PARTS]


@dataclass(frozen=True)
class Figures:
    offered_per_s: float
    answered_per_s: float
    unanswered: int
    p50_ms: float
    p99_ms: float
    cpu_ms: Sequence[float]  # of each of the parts, for one verification

    def __str__(self) -> str:
        offered = f"{self.offered_per_s:.0f}" if math.isfinite(self.offered_per_s) else "flat out"
        cells = f"{offered} | {self.answered_per_s:.1f} | {self.unanswered} | {self.p50_ms:.0f} | {self.p99_ms:.0f}"
        return " | ".join([cells, *(f"{each:.1f}" for each in self.cpu_ms)])


@dataclass
class Stage:
    deployment: Deployment
    servers: Sequence[Server]
    stations: Sequence[CentreRegister]
    clientele: Clientele
    visitors: int  # the clients who come
    clients: int  # they and the filler
    visits: list[Visit]

    def measure(self, per_s: float, seconds: float) -> Figures:
        """It also prints them, as a row."""
        stations = self.stations if math.isfinite(per_s) else self.stations[:FLAT_OUT_STATIONS]
        with load(stations, self.clientele, self.visitors, per_s) as visits:
            time.sleep(len(stations) / per_s)  # until every station has begun
            first, before_s, start_s = len(visits), self._cpu_s(), time.monotonic()
            time.sleep(seconds)
            timed, after_s, took_s = visits[first:], self._cpu_s(), time.monotonic() - start_s
        self.visits += visits
        answered = sum(visit.answered for visit in timed)
        p50, p99 = np.percentile([1000 * visit.took_s for visit in visits[first:]], [50, 99])  # with the stragglers
        cpu_ms = 1000 * (after_s - before_s) / answered
        figures = Figures(per_s, answered / took_s, len(timed) - answered, p50, p99, cpu_ms.tolist())
        print(f"| {self.clients:,} | {figures} |", flush=True)
        return figures

    def _cpu_s(self) -> np.ndarray:
        families = [self.deployment.workers, *(server.processes for server in self.servers)]
        return np.array([*(_family_cpu_s(each.pid for each in family) for family in families), time.process_time()])


def _family_cpu_s(pids: Iterable[int]) -> float:
    parents = [psutil.Process(pid) for pid in pids]
    members = [member for parent in parents for member in (parent, *parent.children(recursive=True))]
    return sum(sum(member.cpu_times()[:2]) for member in members)

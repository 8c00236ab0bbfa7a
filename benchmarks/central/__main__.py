"""python -m benchmarks.central: 100 stations at 10,000 and 100,000 clients, then with each part killed in turn.

The stations send ready-made features, as extraction is done on their own CPUs. Everything else is real.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks.central.clientele import Clientele, add_filler
from benchmarks.central.deployment import Deployment
from benchmarks.central.faults import deliver_records, kill_in_turn, wait_until
from benchmarks.central.load import Visit, load, reckon
from biostation.central.link.register import CentreRegister
from biostation.central.servers.processes import Mongo, Rabbit, Server
from biostation.central.servers.programs import install, programs_prefix
from biostation.central.servers.site import Plan, Ports, Site
from biostation.edge.verifier.models import ModelStore

GOAL_PER_S = 100.0
HEADROOM = 0.7  # if the goal is out of reach, latency is measured at this share of the limit
FLAT_OUT_STATIONS = 10  # enough to keep every worker busy
WARM_UP_VISITS = 40
CPU_HEADINGS = [f"{part}, CPU ms each" for part in ("workers", "RabbitMQ", "MongoDB", "stations")]
HEADINGS = ["clients", "offered /s", "answered /s", "unanswered", "p50 ms", "p99 ms", *CPU_HEADINGS]


@dataclass
class Stage:
    deployment: Deployment
    servers: Sequence[Server]
    stations: Sequence[CentreRegister]
    clientele: Clientele
    visitors: int
    visits: list[Visit]

    def measure(self, title: str, per_s: float, seconds: float) -> float:
        """Prints a row, and returns the verifications a second that were answered."""
        stations = self.stations if math.isfinite(per_s) else self.stations[:FLAT_OUT_STATIONS]
        with load(stations, self.clientele, self.visitors, per_s) as visits:
            time.sleep(len(stations) / per_s)  # until every station has begun
            first, before_s, start_s = len(visits), self._cpu_s(), time.monotonic()
            time.sleep(seconds)
            timed, after_s, took_s = visits[first:], self._cpu_s(), time.monotonic() - start_s
        self.visits += visits
        answered = sum(visit.answered for visit in timed)
        p50, p99 = np.percentile([1000 * visit.took_s for visit in timed], [50, 99])
        cpu_ms = " | ".join(f"{each:.1f}" for each in 1000 * (after_s - before_s) / answered)
        counts = f"{answered / took_s:.1f} | {len(timed) - answered}"
        print(f"| {title} | {per_s:.0f} | {counts} | {p50:.0f} | {p99:.0f} | {cpu_ms} |", flush=True)
        return answered / took_s

    def _cpu_s(self) -> np.ndarray:
        families = [self.deployment.workers, *(server.processes for server in self.servers)]
        return np.array([*(_family_cpu_s(each.pid for each in family) for family in families), time.process_time()])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traits", nargs="+", default=["signature", "voice", "gait"])
    parser.add_argument("--stations", type=int, default=100)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--clients", type=int, nargs="+", default=[10_000, 100_000], help="past the first, filler")
    parser.add_argument("--seconds", type=float, default=12, help="of each measurement")
    parser.add_argument("--no-faults", action="store_true")
    options = parser.parse_args()
    with ExitStack() as parts:
        stage = _set_up(parts, options)
        print(f"{options.stations} stations, {options.workers} workers, {os.cpu_count()} cores")
        print(f"| {' | '.join(HEADINGS)} |\n|{'---|' * len(HEADINGS)}")
        enrolled, pace = options.clients[0], 0.0
        for clients in options.clients:
            add_filler(stage.deployment.centre.access.database_url, range(enrolled, clients))
            enrolled = clients
            if not pace:
                limit = stage.measure(f"{clients:,}", math.inf, options.seconds)
                pace = GOAL_PER_S if limit > GOAL_PER_S else HEADROOM * limit
            stage.measure(f"{clients:,}", pace, options.seconds)
        if not options.no_faults:
            with load(stage.stations, stage.clientele, stage.visitors, pace) as visits:
                kill_in_turn(stage.deployment, stage.servers, visits, between=round(2 * pace))
            stage.visits += visits
        deliver_records(stage.stations)
        print(reckoning := reckon(stage.deployment.centre.home.vault, stage.visits))
    return int(bool(reckoning.miscounted_clients or reckoning.wrong_acceptances))


def _set_up(parts: ExitStack, options: argparse.Namespace) -> Stage:
    folder, prefix = Path(parts.enter_context(tempfile.TemporaryDirectory())), install(programs_prefix(), print)
    site = Site.create(folder / "servers", Plan(ports=Ports.free()))
    servers = [parts.enter_context(kind(site, prefix)) for kind in (Rabbit, Mongo)]
    deployment = parts.enter_context(Deployment(folder, site, options.traits))
    clientele = Clientele(ModelStore(deployment.home), options.traits)
    deployment.start_workers(options.workers)
    clientele.enrol(deployment.centre.home.vault, options.clients[0])
    stations = [parts.enter_context(deployment.linked(f"branch-{number}")) for number in range(options.stations)]
    for station in stations:
        station.status("anyone")
    with load(stations[:4], clientele, options.clients[0], GOAL_PER_S / 2) as visits:
        wait_until(lambda: len(visits) >= WARM_UP_VISITS)
    return Stage(deployment, servers, stations, clientele, options.clients[0], visits)


def _family_cpu_s(pids: Iterable[int]) -> float:
    parents = [psutil.Process(pid) for pid in pids]
    members = [member for parent in parents for member in (parent, *parent.children(recursive=True))]
    return sum(sum(member.cpu_times()[:2]) for member in members)


if __name__ == "__main__":
    sys.exit(main())

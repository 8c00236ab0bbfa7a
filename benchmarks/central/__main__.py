"""python -m benchmarks.central: 100 stations at 10,000 and 100,000 clients, then with each part killed in turn.

The stations send ready-made features, as extraction is done on their own CPUs. Everything else is real.
"""

import argparse
import gc
import math
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from pymongo import MongoClient

from benchmarks.central.clientele import Clientele, add_filler
from benchmarks.central.deployment import Deployment
from benchmarks.central.faults import deliver_records, kill_in_turn, wait_until
from benchmarks.central.load import load, reckon
from benchmarks.central.stage import HEADINGS, Stage
from biostation.central.servers.processes import Mongo, Rabbit
from biostation.central.servers.programs import install, programs_prefix
from biostation.central.servers.site import Plan, Ports, Site
from biostation.edge.verifier.decision import Status
from biostation.edge.verifier.models import ModelStore

GOAL_PER_S, GOAL_P99_MS = 100.0, 250.0
LOWEST_SHARE = 0.2  # of the rate flat out, at which the search begins
HALVINGS = 4
HEADROOM = 0.8  # sizes are compared at this share of the highest rate: at the very limit, latency is mostly chance
WARM_UP_VISITS = 40


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traits", nargs="+", default=["signature", "voice", "gait"])
    parser.add_argument("--stations", type=int, default=100)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--clients", type=int, nargs="+", default=[10_000, 100_000], help="past the first, filler")
    parser.add_argument("--seconds", type=float, default=8, help="of each measurement")
    parser.add_argument("--no-faults", action="store_true")
    options, start_s = parser.parse_args(), time.monotonic()
    with ExitStack() as parts:
        stage = _set_up(parts, options)
        print(f"{options.stations} stations, {options.workers} workers, {os.cpu_count()} cores.", end=" ")
        print(f"Set up in {time.monotonic() - start_s:.0f} s.\n\n| {' | '.join(HEADINGS)} |\n|{'---|' * len(HEADINGS)}")
        highest, held = _highest_rate(stage, options.seconds)
        for clients in options.clients:
            _grow(stage, clients)
            stage.measure(min(HEADROOM * highest, GOAL_PER_S), options.seconds)
        found = f"{highest:.0f} a second" if held else "none of those tried"
        print(f"\nThe highest rate with p99 under {GOAL_P99_MS:.0f} ms: {found}.", flush=True)
        if not options.no_faults:
            _kill_under_load(stage, min(highest, GOAL_PER_S))
        deliver_records(stage.stations)
        print(reckoning := reckon(stage.deployment.centre.home.vault, stage.visits))
        print(f"All in {time.monotonic() - start_s:.0f} s.")
    return int(bool(reckoning.miscounted_clients or reckoning.wrong_acceptances))


def _set_up(parts: ExitStack, options: argparse.Namespace) -> Stage:
    folder, prefix = Path(parts.enter_context(tempfile.TemporaryDirectory())), install(programs_prefix(), print)
    site, visitors = Site.create(folder / "servers", Plan(ports=Ports.free())), options.clients[0]
    servers = [parts.enter_context(kind(site, prefix)) for kind in (Rabbit, Mongo)]
    deployment = parts.enter_context(Deployment(folder, site, options.traits))
    clientele = Clientele(ModelStore(deployment.home), options.traits)
    deployment.start_workers(options.workers)
    clientele.enrol(deployment.centre.home.vault, visitors)
    stations = [parts.enter_context(deployment.linked(f"branch-{number}")) for number in range(options.stations)]
    for station in stations:
        station.status("anyone")
    with load(stations[:4], clientele, visitors, GOAL_PER_S / 2) as visits:
        wait_until(lambda: len(visits) >= WARM_UP_VISITS)
    if unscored := {each.trait for each in visits[-1].decision.traits if each.status is not Status.SCORED}:
        raise RuntimeError(f"The figures would flatter the centre, which does not score {', '.join(unscored)}")
    _settle(site)
    gc.freeze()  # a full collection here would stop all the stations at once
    return Stage(deployment, servers, stations, clientele, visitors, visitors, visits)


def _highest_rate(stage: Stage, seconds: float) -> tuple[float, bool]:
    """By halving, and whether it held. The lowest rate of the search stands in if none did."""
    too_high = stage.measure(math.inf, seconds).answered_per_s
    rate, held = LOWEST_SHARE * too_high, False
    for _ in range(HALVINGS):
        figures = stage.measure(tried := (rate + too_high) / 2, seconds)
        if figures.p99_ms < GOAL_P99_MS and not figures.unanswered:
            rate, held = tried, True
        else:
            too_high = tried
    return rate, held


def _grow(stage: Stage, clients: int) -> None:
    if clients > stage.clients:
        add_filler(stage.deployment.centre.access.database_url, range(stage.clients, clients))
        stage.clients = clients
        _settle(stage.servers[0].site)


def _settle(site: Site) -> None:
    """So that MongoDB does not write out years of enrolments during a measurement."""
    with MongoClient(site.mongo_uri("admin")) as root:
        root.admin.command("fsync")


def _kill_under_load(stage: Stage, per_s: float) -> None:
    print(f"Killing a worker, RabbitMQ and MongoDB in turn, at {per_s:.0f} a second. Of all visits:", flush=True)
    with load(stage.stations, stage.clientele, stage.visitors, per_s) as visits:
        kill_in_turn(stage.deployment, stage.servers, visits, between=round(2 * per_s))
    stage.visits += visits


if __name__ == "__main__":
    sys.exit(main())

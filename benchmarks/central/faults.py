"""Kills a worker, the broker and the database in turn while stations verify."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from benchmarks.central.deployment import Deployment
from benchmarks.central.load import Visit
from biostation.central.link.register import CentreRegister
from biostation.central.servers.processes import Server
from biostation.edge.verifier.register import CentreUnreachable

PATIENCE_S = 180.0


def kill_in_turn(deployment: Deployment, servers: Sequence[Server], visits: Sequence[Visit], between: int) -> None:
    """Each gets SIGKILL and is started again. `between` verifications are answered before, between and after."""

    def await_service() -> None:
        start = len(visits)
        wait_until(lambda: sum(visit.answered for visit in visits[start:]) >= between)

    await_service()
    deployment.kill_worker()
    deployment.start_workers(1)
    for server in servers:
        await_service()
        server.kill()
        server.start()
    await_service()


def deliver_records(stations: Sequence[CentreRegister]) -> None:
    def delivered() -> bool:
        for station in stations:
            with suppress(CentreUnreachable):
                station.backlog.deliver(station.line)
        return not any(len(station.backlog) for station in stations)

    wait_until(delivered)


def wait_until(condition: Callable[[], object]) -> None:
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline_s:
            raise TimeoutError("The centre did not come back")
        time.sleep(0.1)

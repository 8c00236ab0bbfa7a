"""The centre's processes: its two servers, its workers and its housekeeping."""

import gc
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from biostation.central.access import ACCESS_NAME, Access
from biostation.central.centre import Centre
from biostation.central.models import WorkerModels, current_models
from biostation.central.servers.processes import Mongo, Rabbit, Server
from biostation.central.servers.programs import install, programs_prefix
from biostation.central.servers.site import PLAN_FILE, Plan, Site
from biostation.central.worker import Worker
from biostation.core.errors import InputError
from biostation.core.progress import Notice
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.home import Home
from biostation.workflows.chores import Chore, doing
from biostation.workflows.housekeeping import run_due_jobs
from biostation.workflows.service.systemd import notify
from biostation.workflows.service.warm_up import warm_up

SERVERS_NAME = "servers"
CHECK_EVERY_S = 1.0
MINUTE_S = 60.0


def make_centre(folder: Path, plan: Plan, notice: Notice) -> Path:
    """A live one. Returns the file of the vault's key."""
    if (folder / ACCESS_NAME).exists():
        raise InputError(f"{folder} is a centre's home already", "Start it with `biostation central servers`.")
    with _servers(_new_site(folder, plan), notice) as (server, _):
        return _create(folder, server.site, live=True, notice=notice)


def run_servers(folder: Path, notice: Notice, on_ready: Callable[[Access], None]) -> None:
    """Until it is told to stop, or one of them stops: then its supervisor starts both again."""
    access = Access.read(folder)
    stopping = _stop_signal()
    with _servers(_site(folder), notice) as servers:
        on_ready(access)
        notify(READY=1)
        while not stopping.wait(CHECK_EVERY_S):
            _check(servers)


def run_worker(folder: Path, traits: Sequence[str], on_ready: Callable[[Access], None]) -> None:
    """It rehearses `traits`, or all, before it takes requests."""
    _work(folder, _stop_signal(), on_ready, traits)


def run_trial(folder: Path, plan: Plan, notice: Notice, on_ready: Callable[[Access], None]) -> None:
    """The servers, the housekeeping and a worker. Where there is no centre yet, it makes one for tests."""
    is_new = not (folder / ACCESS_NAME).exists()
    site = _new_site(folder, plan) if is_new else _site(folder)
    stopping = _stop_signal()
    with _servers(site, notice) as servers:
        if is_new:
            _create(folder, site, live=False, notice=notice)
        with _housekeeping(folder), doing([Chore("check of the servers", CHECK_EVERY_S, partial(_check, servers))]):
            _work(folder, stopping, on_ready)


def run_housekeeping(folder: Path, on_ready: Callable[[Access], None]) -> None:
    access, stopping = Access.read(folder), _stop_signal()
    with _housekeeping(folder):
        on_ready(access)
        notify(READY=1)
        stopping.wait()


@contextmanager
def _housekeeping(folder: Path) -> Iterator[None]:
    home = Home.open(folder)
    with home.vault, doing([Chore("housekeeping", MINUTE_S, partial(run_due_jobs, home))]):
        yield


def _work(
    folder: Path, stopping: threading.Event, on_ready: Callable[[Access], None], traits: Sequence[str] = ()
) -> None:
    with Centre.open(folder) as centre:
        models = WorkerModels(folder)
        for model in current_models(models, TRAITS.names()).values():
            models.keep(model)  # a worker on another machine may have enrolled with any of them
        warm_up(folder, models, traits or TRAITS.names())
        threadpool_limits(1)  # there is a worker for each core, and a pool's idle threads would spin on the others
        gc.freeze()
        notify(READY=1)
        Worker(centre, models).serve(stopping, partial(on_ready, centre.access))


def _new_site(folder: Path, plan: Plan) -> Site:
    if (folder / SERVERS_NAME / PLAN_FILE).exists():  # an earlier attempt was cut short
        if (site := _site(folder)).plan.host != plan.host:
            raise InputError(f"{site.folder} was begun for {site.plan.host}", "Delete that folder, or use that name.")
        return site
    if Home.exists(folder):
        raise InputError(f"{folder} is a station's home", "Name a new folder for the centre with --home.")
    return Site.create(folder / SERVERS_NAME, plan)


def _site(folder: Path) -> Site:
    if not (folder / SERVERS_NAME / PLAN_FILE).exists():
        raise InputError(f"{folder} has no servers of its own", "Run this on the machine where the centre was made.")
    return Site.open(folder / SERVERS_NAME)


def _create(folder: Path, site: Site, *, live: bool, notice: Notice) -> Path:
    with Centre.create(folder, Access.of_site(site), live=live) as centre:
        key_file = centre.home.vault.key_file
    kind = "live" if live else "test"
    notice(f"Made a {kind} centre in {folder}. Its key is {key_file}; the vault cannot be read without it.")
    return key_file


@contextmanager
def _servers(site: Site, notice: Notice) -> Iterator[tuple[Server, Server]]:
    prefix = install(programs_prefix(), notice)
    with Mongo(site, prefix) as mongo, Rabbit(site, prefix) as rabbit:
        yield mongo, rabbit


def _check(servers: tuple[Server, ...]) -> None:
    for server in servers:
        server.check()


def _stop_signal() -> threading.Event:
    """It is set from a new thread, since the one that the signal interrupts may hold the event's lock."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping

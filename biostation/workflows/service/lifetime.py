"""Starts the station's parts, keeps systemd informed, and stops them in the reverse order."""

import gc
import logging
import queue
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from biostation.calibration.diagnosis.calibrations import require_rule
from biostation.calibration.diagnosis.consultation import ANSWER_EVERY_S, Answerer
from biostation.calibration.diagnosis.survey import Listening
from biostation.edge.sessions.reception import SERVICE, Reception
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.desk_lock import desk_held
from biostation.edge.station.lender import ROUND_EVERY_S, Lender
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.chores import Chore, doing
from biostation.workflows.devices import setup_of
from biostation.workflows.housekeeping import run_due_jobs
from biostation.workflows.service.health import Health, health_of
from biostation.workflows.service.heap import return_free_memory, share_one_heap
from biostation.workflows.service.systemd import heartbeat_s, notify
from biostation.workflows.service.warm_up import warm_up

if TYPE_CHECKING:
    from biostation.edge.console import Console, Visitors
    from biostation.edge.mqtt import MqttLink
    from biostation.workflows.central.branch import Branch
    from biostation.workflows.service.checkup import Checkup

log = logging.getLogger(__name__)

DEVICES_AWAITED_S = 2.0  # from their start; one that is slower joins later
MINUTE_S = 60.0
RECHECK_S = 15 * MINUTE_S  # while a warning stands, so that it goes soon after its remedy


@dataclass(frozen=True)
class Service:
    reception: Reception
    mqtt: "MqttLink"
    console: "Console"
    checkup: "Checkup"

    def health(self) -> Health:
        return health_of(self.reception, self.mqtt, self.checkup.warnings)

    def serve_forever(self, on_ready: Callable[[], None] = lambda: None) -> None:
        """Until SIGTERM or SIGINT, which are heeded from `on_ready` on. Call it from the main thread."""
        with _stop_signals() as signals:
            on_ready()
            notify(READY=1)
            while True:
                if self.reception.alive() and self.console.alive:
                    notify(WATCHDOG=1)
                notify(STATUS=self.health().summary)
                return_free_memory()
                with suppress(queue.Empty):
                    log.info("Stopping on %s", signals.get(timeout=heartbeat_s()).name)
                    return notify(STOPPING=1, STATUS="Stopping")


@contextmanager
def running(
    home: Home, desk: SupervisedDesk, *, person: Attendant | None = None, visitors: "Visitors | None" = None
) -> Iterator[Service]:
    """A station that is ready to decide. `person` and `visitors` play the people at a simulated desk."""
    share_one_heap()
    require_rule(home.folder, home.config)
    lender = Lender(home.folder, desk, partial(setup_of, home.folder))
    with ExitStack() as parts:
        with _collector_paused():
            with desk_held(home.folder, SERVICE):  # until the reception takes over: a second station touches no device
                lender.settle()
                parts.enter_context(desk)
                devices_due_s = time.monotonic() + DEVICES_AWAITED_S
                parts.enter_context(_one_thread_a_call())
                models = ModelStore(home.folder)
                warm_up(home.folder, models, desk.traits)
                branch = parts.enter_context(_linked_to_centre(home, models, desk))
                reception = Reception(home, models, desk, person, branch.register if branch else None)
            parts.enter_context(reception)
            service = parts.enter_context(_doors_open(reception, visitors, branch))
            parts.enter_context(_chores_done(service, lender, branch))
        parts.callback(gc.unfreeze)
        desk.wait_until_settled(devices_due_s - time.monotonic())
        yield service


@contextmanager
def _linked_to_centre(home: Home, models: ModelStore, desk: SupervisedDesk) -> Iterator["Branch | None"]:
    if home.config.central is None:
        yield None
        return
    from biostation.workflows.central.branch import Branch  # a station on its own need not load its libraries

    with closing(Branch(home, home.config.central, models, desk)) as branch:
        yield branch


@contextmanager
def _doors_open(reception: Reception, visitors: "Visitors | None", branch: "Branch | None") -> Iterator[Service]:
    # These are slow to import, so they load while the devices start.
    from biostation.edge.console import Console
    from biostation.edge.mqtt import MqttLink
    from biostation.workflows.service.checkup import Checkup
    from biostation.workflows.service.metrics import Metrics

    def health() -> tuple[bool, dict[str, object]]:
        report = health_of(reception, mqtt, checkup.warnings)
        return report.serving, report.model_dump(mode="json")

    mqtt = MqttLink(reception)
    checkup = Checkup(reception.home, reception.desk, lambda: branch.findings if branch else ())
    metrics = Metrics(reception, mqtt, checkup).exposition
    console = Console(reception, metrics=metrics, health=health, warnings=lambda: checkup.warnings, visitors=visitors)
    with mqtt, console:
        yield Service(reception, mqtt, console, checkup)


@contextmanager
def _chores_done(service: Service, lender: Lender, branch: "Branch | None") -> Iterator[None]:
    """Everything that the service does by the clock."""
    home, desk = service.reception.home, service.reception.desk
    listen = partial(Listening, desk, home.config.checks.listen_s)
    answerer = Answerer(home.folder, listen, lambda: service.mqtt.healthy)
    chores = [
        Chore("lending", ROUND_EVERY_S, partial(lender.round, service.reception.if_free)),
        Chore("survey for a doctor", ANSWER_EVERY_S, answerer.round),
        Chore("housekeeping", MINUTE_S, partial(run_due_jobs, home), first_after_s=MINUTE_S / 2),
        Chore("daily check", RECHECK_S, service.checkup.if_due, first_after_s=MINUTE_S),
    ]
    if branch:
        chores.append(branch.chore(service.health))
    with closing(answerer), doing(chores):
        yield


@contextmanager
def _one_thread_a_call() -> Iterator[None]:
    """Traits are already worked on side by side, and a pool's idle threads spin on the cores that devices need."""
    import cv2
    from threadpoolctl import threadpool_limits

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """What is loaded at the start lives for good. Searching it for garbage would delay the start, then a decision."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


@contextmanager
def _stop_signals() -> Iterator[queue.SimpleQueue[signal.Signals]]:
    received = queue.SimpleQueue[signal.Signals]()  # unlike an Event, it is safe in a signal handler
    before = {
        number: signal.signal(number, lambda number, _: received.put(signal.Signals(number)))
        for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

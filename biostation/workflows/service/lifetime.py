"""Starts the station's parts, keeps systemd informed, and stops them in the reverse order."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from biostation.edge.sessions.reception import SERVICE, Reception
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.desk_lock import desk_held
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.service.health import Health, health_of
from biostation.workflows.service.systemd import heartbeat_s, notify
from biostation.workflows.service.warm_up import warm_up

if TYPE_CHECKING:
    from biostation.edge.console import Console
    from biostation.edge.mqtt import MqttLink

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


@dataclass(frozen=True)
class Service:
    reception: Reception
    mqtt: "MqttLink"
    console: "Console"

    def health(self) -> Health:
        return health_of(self.reception, self.mqtt)

    def serve_forever(self) -> None:
        """Until SIGTERM or SIGINT. Call it from the main thread."""
        with until_stopped():
            notify(READY=1)
            while True:
                notify(STATUS=self.health().summary)
                if self.reception.alive():
                    notify(WATCHDOG=1)
                time.sleep(heartbeat_s())
        notify(STOPPING=1, STATUS="Stopping")
        log.info("Stopping")


@contextmanager
def running(
    home: Home, desk: SupervisedDesk, *, person: Attendant | None = None, visitors: Any = None
) -> Iterator[Service]:
    """A station that is ready to decide. `person` and `visitors` play the people at a simulated desk."""
    with ExitStack() as parts:
        # Held until the reception takes over, so that a second station touches no device.
        with desk_held(home.folder, SERVICE):
            parts.enter_context(desk)
            # These are slow to import, and the devices' processes start meanwhile.
            from biostation.edge.console import Console
            from biostation.edge.mqtt import MqttLink
            from biostation.workflows.service.metrics import Metrics

            models = ModelStore(home.folder)
            warm_up(home, models, {driver.trait for driver in desk.drivers.values()})
            reception = Reception(home, models, desk, person)
        parts.enter_context(reception)
        mqtt = MqttLink(reception)
        metrics = Metrics(reception, mqtt)
        parts.enter_context(mqtt)

        def health() -> tuple[bool, dict[str, Any]]:
            report = health_of(reception, mqtt)
            return report.serving, report.model_dump(mode="json")

        console = Console(reception, metrics=metrics.exposition, health=health, visitors=visitors)
        parts.enter_context(console)
        yield Service(reception, mqtt, console)


@contextmanager
def until_stopped() -> Iterator[None]:
    """SIGTERM or SIGINT ends the block quietly, as Ctrl-C would loudly."""
    before = {number: signal.signal(number, signal.default_int_handler) for number in STOP_SIGNALS}
    try:
        yield
    except KeyboardInterrupt:
        pass
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

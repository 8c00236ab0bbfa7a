"""What the station says unasked: its health, each trait's status and the steps of the running session."""

import time

from pydantic import BaseModel

from biostation.core.clock import clock_synchronised, wall_time
from biostation.edge.mqtt.address import Topics
from biostation.edge.mqtt.connection import Connection
from biostation.edge.mqtt.messages import Event, Health, TraitStatus
from biostation.edge.sessions.reception import Reception

HEALTH_EVERY_S = 3.0  # also how soon a broker that has restarted without a word is noticed
STATUS_EVERY_S = 30.0
_EVER_CHANGING = {"devices": {"__all__": {"rate_hz", "sample_age_s", "lost"}}}


def offline(reception: Reception) -> Health:
    return Health(station=reception.home.config.name, test=not reception.home.vault.live, online=False)


def trait_statuses(reception: Reception) -> dict[str, TraitStatus]:
    devices = reception.devices()
    return {
        trait: TraitStatus(
            trait=trait,
            enabled=trait not in reception.switched_off,
            devices=tuple(device for device in devices if device.trait == trait),
        )
        for trait in dict.fromkeys(device.trait for device in devices)
    }


class Bulletin:
    """For one connection."""

    def __init__(self, reception: Reception, connection: Connection) -> None:
        self._reception, self._connection = reception, connection
        self._topics = Topics(reception.home.config.name)
        self._retained: dict[str, tuple[object, float]] = {}  # by topic: what it said, and when to say it again
        self._event: Event | None = None

    def publish(self) -> None:
        desk = self._reception.state()
        running = desk.session if desk.session and desk.session.state == "running" else None
        if running:
            event = Event(reference=running.reference, kind=running.kind, steps=desk.steps)
            if event != self._event and self._connection.publish(self._topics.events(running.requested_by), event):
                self._event = event
        for trait, status in trait_statuses(self._reception).items():
            self._retain(self._topics.status(trait), status, status.model_dump(exclude=_EVER_CHANGING), STATUS_EVERY_S)
        facts = {
            "busy": bool(running),
            "outbox": len(self._reception.outbox),
            "clock_synchronised": clock_synchronised(),
        }
        health = offline(self._reception).model_copy(update=facts | {"online": True, "time": wall_time()})
        self._retain(self._topics.health, health, health.busy, HEALTH_EVERY_S)

    def _retain(self, topic: str, message: BaseModel, gist: object, every_s: float) -> None:
        now_s = time.monotonic()
        said, due_s = self._retained.get(topic, (None, now_s))
        if (gist != said or now_s >= due_s) and self._connection.publish(topic, message, retain=True):
            self._retained[topic] = gist, now_s + every_s

"""The station's health, for a monitor. Nothing in it names a client."""

from typing import TYPE_CHECKING, Literal

import biostation
from biostation.core.clock import clock_synchronised
from biostation.core.errors import VaultError
from biostation.core.validation import Strict
from biostation.edge.sessions.reception import Reception
from biostation.edge.station.health import DeviceState

if TYPE_CHECKING:
    from biostation.edge.mqtt import MqttLink

WORKING = (DeviceState.READY, DeviceState.ASLEEP)


class Health(Strict):
    status: Literal["ok", "degraded", "down"]
    problems: tuple[str, ...]
    station: str
    release: str
    test: bool
    devices: dict[str, DeviceState]
    broker_connected: bool
    outbox_depth: int | None  # None if the vault cannot be read
    clock_synchronised: bool

    @property
    def serving(self) -> bool:
        return self.status != "down"

    @property
    def summary(self) -> str:
        working = sum(state in WORKING for state in self.devices.values())
        return "; ".join([f"{self.status}: {working} of {len(self.devices)} devices work", *self.problems])


def health_of(reception: Reception, mqtt: "MqttLink") -> Health:
    devices = {health.device: health.state for health in reception.devices()}
    depth, synchronised, config = _outbox_depth(reception), clock_synchronised(), reception.home.config
    fatal = {"a session or the upkeep hangs": not reception.alive(), "the vault cannot be read": depth is None}
    lesser = {
        "no device is configured": not devices,
        **{f"{device} is {state}": state not in WORKING for device, state in devices.items()},
        "the broker does not answer": not mqtt.healthy,
        "the outbox is full": (depth or 0) >= config.sessions.outbox_limit,
        "the clock is not synchronised": not synchronised,
    }
    problems = tuple(problem for problem, present in (fatal | lesser).items() if present)
    return Health(
        status="down" if any(fatal.values()) else "degraded" if problems else "ok",
        problems=problems,
        station=config.name,
        release=biostation.__version__,
        test=not reception.home.vault.live,
        devices=devices,
        broker_connected=mqtt.connected,
        outbox_depth=depth,
        clock_synchronised=synchronised,
    )


def _outbox_depth(reception: Reception) -> int | None:
    try:
        return len(reception.outbox)
    except VaultError:
        return None

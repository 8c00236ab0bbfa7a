"""The station's health, for a monitor. Nothing in it names a client."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import biostation
from biostation.calibration.diagnosis.finding import Finding
from biostation.calibration.report import Verdict
from biostation.core.clock import clock_synchronised
from biostation.core.errors import VaultError
from biostation.core.validation import Strict
from biostation.edge.sessions.reception import Reception
from biostation.edge.station.health import DeviceState

if TYPE_CHECKING:
    from biostation.edge.mqtt import MqttLink


class Health(Strict):
    status: Literal["ok", "degraded", "down"]
    problems: tuple[str, ...]
    warnings: tuple[Finding, ...]  # of the daily checks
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
        working = sum(state.usable for state in self.devices.values())
        early = [warning.cause or "" for warning in self.warnings if warning.verdict is Verdict.WARNING]
        return "; ".join([f"{self.status}: {working} of {len(self.devices)} devices work", *self.problems, *early])


def health_of(reception: Reception, mqtt: "MqttLink", warnings: Sequence[Finding]) -> Health:
    devices = {health.device: health.state for health in reception.devices()}
    depth, synchronised, config = _outbox_depth(reception), clock_synchronised(), reception.home.config
    fatal = {"a session or the upkeep hangs": not reception.alive(), "the vault cannot be read": depth is None}
    lesser = {
        "no device is configured": not devices,
        **{f"{device} is {state}": not state.usable for device, state in devices.items()},
        "the broker does not answer": not mqtt.healthy,
        "the outbox is full": (depth or 0) >= config.sessions.outbox_limit,
        "the clock is not synchronised": not synchronised,
        **{f"{each.subject} fails its {each.check} check": each.verdict is Verdict.FAIL for each in warnings},
    }
    problems = tuple(problem for problem, present in (fatal | lesser).items() if present)
    return Health(
        status="down" if any(fatal.values()) else "degraded" if problems else "ok",
        problems=problems,
        warnings=tuple(warnings),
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

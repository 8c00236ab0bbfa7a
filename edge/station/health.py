"""How a device is doing."""

from enum import StrEnum

from biostation.core.errors import Fault
from biostation.core.validation import Strict


class DeviceState(StrEnum):
    STARTING = "starting"
    READY = "ready"
    ASLEEP = "asleep"  # a wireless device that is switched off or charging: no fault
    LENT = "lent"  # another program has borrowed it, to calibrate or record
    FAULTY = "faulty"

    @property
    def usable(self) -> bool:
        """Whether a session may count on it: one that sleeps is woken by the person."""
        return self in (DeviceState.READY, DeviceState.ASLEEP)


class DeviceHealth(Strict):
    device: str
    driver: str
    trait: str
    state: DeviceState
    fault: Fault | None = None
    cause: str | None = None
    remedy: str | None = None
    rate_hz: float | None = None  # measured
    sample_age_s: float | None = None
    lost: int = 0  # readings, since the station started
    battery_percent: int | None = None
    restarts: int = 0

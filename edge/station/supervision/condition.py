"""What is known of one device, and the log of its outages."""

import copy
import logging
import threading
import time
from typing import Self

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.driver import Driver, OutOfReach
from biostation.drivers.hosting.channel import Opened, Vitals
from biostation.drivers.hosting.meter import WINDOW_S
from biostation.edge.station.health import DeviceHealth, DeviceState

STABLE_S = 10.0  # an outage is over when the device has worked this long, so one that flaps is logged once
LEAST_RATE_SHARE = 0.4  # of the usual rate; dim light halves a camera's
AGE_MARGIN_S = 1.0  # the driver's own watchdog speaks first, and knows more

log = logging.getLogger(__name__)


class Lent(DeviceError):
    """Another program has borrowed the device."""

    @classmethod
    def to(cls, borrower: str, device: str) -> Self:
        return cls(Fault.BUSY, f"{device} is lent to {borrower}", "It comes back by itself.")


class TooSlow(DeviceError):
    """The device is open, and still streams."""


NO_FAULTS: dict[type[DeviceError], DeviceState] = {OutOfReach: DeviceState.ASLEEP, Lent: DeviceState.LENT}


class Condition:
    """The supervisor's thread writes it, and any thread reads it."""

    def __init__(self, device: str, driver_name: str, driver: Driver) -> None:
        self.settled = threading.Event()
        self.device_model = driver.device_model
        self.health = DeviceHealth(device=device, driver=driver_name, trait=driver.trait, state=DeviceState.STARTING)
        self._failure: DeviceError | None = DeviceError(
            Fault.ABSENT, f"The device {device} is still starting", "Try again in a moment."
        )
        self._longest_silence_s = driver.longest_silence_s
        self.description: Opened | None = None  # as the device gave it when it was last opened
        self.opened_s: float | None = None  # None while it is not open
        self.last_failure: DeviceError | None = None  # kept when it works again
        self._lost_before = 0  # by earlier processes
        self._ready_s = 0.0
        self._logged: set[DeviceState] = set()  # in this outage

    @property
    def stable(self) -> bool:
        return self._failure is None and time.monotonic() - self._ready_s > STABLE_S

    def require_ready(self) -> None:
        if failure := self._failure:
            raise copy.copy(failure)  # raising the same one for months would grow its traceback

    def opened(self, news: Opened) -> None:
        self.device_model, self.description, self.opened_s = news.device_model, news, time.monotonic()
        self._update(battery_percent=news.battery_percent)
        self.works()

    def works(self) -> None:
        if self._failure:
            self._failure, self._ready_s = None, time.monotonic()
            self._update(state=DeviceState.READY, fault=None, cause=None, remedy=None)
            self.settled.set()
        elif self._logged and self.stable:
            self._logged.clear()
            log.info("%s works again", self.health.device)

    def fails(self, failure: DeviceError, *, expected: bool = False) -> None:
        state = NO_FAULTS.get(type(failure), DeviceState.FAULTY)
        faulty = state is DeviceState.FAULTY
        if not expected and state not in self._logged:
            self._logged.add(state)
            line = str(failure) if isinstance(failure, Lent) else f"{self.health.device} is {state}: {failure}"
            log.log(logging.WARNING if faulty else logging.INFO, "%s", line)
        self._failure = self.last_failure = copy.copy(failure)
        if not isinstance(failure, TooSlow):
            self.opened_s = None
            self._update(rate_hz=None, sample_age_s=None)
        self._update(state=state, fault=failure.fault if faulty else None, cause=failure.cause, remedy=failure.remedy)
        self.settled.set()

    def restarted(self) -> None:
        self._lost_before = self.health.lost
        restarts = self.health.restarts + (self.health.state is DeviceState.FAULTY)
        self._update(restarts=restarts)

    def measured(self, vitals: Vitals) -> None:
        self._update(
            rate_hz=vitals.rate_hz,
            sample_age_s=vitals.age_s,
            lost=self._lost_before + vitals.lost,
            battery_percent=vitals.battery_percent,
        )

    def staleness(self, vitals: Vitals) -> DeviceError | None:
        if self._longest_silence_s is None or (vitals.age_s or 0) <= self._longest_silence_s + AGE_MARGIN_S:
            return None
        cause = f"The newest reading from the {self.device_model} is {vitals.age_s:.0f} s old"
        return DeviceError(
            Fault.SILENT, cause, "Check its power and its link, and that this computer is not overloaded."
        )

    def slowness(self, vitals: Vitals) -> DeviceError | None:
        usual_hz = self.description.usual_rate_hz if self.description else None
        if not usual_hz or vitals.measured_s < WINDOW_S or (vitals.rate_hz or 0) >= LEAST_RATE_SHARE * usual_hz:
            return None
        cause = f"The {self.device_model} gives {vitals.rate_hz:.0f} readings a second instead of {usual_hz:.0f}"
        remedy = "Bring a wireless device nearer. Give a camera more light, and a USB port that no other camera shares."
        return TooSlow(Fault.SILENT, cause, remedy)

    def _update(self, **changes: object) -> None:
        self.health = self.health.model_copy(update=changes)

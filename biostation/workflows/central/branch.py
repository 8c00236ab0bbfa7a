"""A running station's link to its centre."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Protocol

import biostation
from biostation.calibration.diagnosis.finding import Check, Finding
from biostation.central.link.heartbeat import EVERY_S, Pulse
from biostation.central.link.register import CentreRegister
from biostation.central.messages import Report
from biostation.central.models import current_models
from biostation.core.errors import BiostationError
from biostation.core.settings.central import CentralLinkSettings
from biostation.drivers.corrections import KIND_OF_DRIVER, CalibrationStore, Sensor
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.chores import Chore

SUBJECT = "centre"


class Health(Protocol):
    @property
    def status(self) -> str: ...

    @property
    def problems(self) -> Sequence[str]: ...


def centre_finding(home: Home) -> Finding:
    """For the doctor."""
    found = Finding(subject=SUBJECT, check=Check.RESPONSE)
    if home.config.central is None:
        return found.skipped("none")
    try:
        register = CentreRegister(home, home.config.central)
        with closing(register.line):
            register.status("anyone")
    except BiostationError as error:
        return found.fails_with(error)
    return found


class Branch:
    def __init__(self, home: Home, settings: CentralLinkSettings, models: ModelStore, desk: SupervisedDesk) -> None:
        self.register = CentreRegister(home, settings)
        self._pulse = Pulse(self.register)
        self._calibrations, self._models, self._desk = CalibrationStore(home.folder), models, desk

    def close(self) -> None:
        self.register.line.close()

    def chore(self, health: Callable[[], Health]) -> Chore:
        return Chore("report to the centre", EVERY_S, lambda: self._pulse.beat(self._report(health())))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """For the operator's screen and the station's health."""
        link, models = (Finding(subject=SUBJECT, check=check) for check in (Check.RESPONSE, Check.MODELS))
        remedy = "Give this station the centre's release and its models folder."
        differences = [models.fails(f"At this station, {each}", remedy) for each in self._pulse.other_models]
        return (*([link.fails_with(failure)] if (failure := self.register.line.failure) else []), *differences)

    def _report(self, health: Health) -> Report:
        devices = self._desk.health().values()
        return Report(
            release=biostation.__version__,
            status=health.status,
            problems=tuple(problem for problem in health.problems if not problem.startswith(SUBJECT)),
            devices={each.device: each.state for each in devices},
            calibrated_at_s={
                each.device: self._calibrated_at_s(each.device, each.driver)
                for each in devices
                if each.driver in KIND_OF_DRIVER
            },
            models=tuple(current_models(self._models, self._desk.traits)),
        )

    def _calibrated_at_s(self, device: str, driver: str) -> int | None:
        with suppress(BiostationError):
            serial = self._desk.drivers[device].serial_number
            if serial and (found := self._calibrations.current(Sensor(driver, serial), KIND_OF_DRIVER[driver])):
                return int(found.made_at.timestamp())
        return None

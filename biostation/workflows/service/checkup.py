"""The doctor's checks, run by the service on itself."""

import logging
import time
from collections.abc import Callable, Sequence

from biostation.calibration.diagnosis.finding import Check, Finding
from biostation.calibration.diagnosis.survey import Listening
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.home import Home
from biostation.workflows.doctor.checks import backup_findings, station_findings, survey_findings

DAY_S = 86_400.0
# A closed branch is dark and empty, and has cleaners. A new one gathers its thresholds for weeks.
NOT_FOR_OPERATORS = (Check.PRESENCE, Check.LIGHT, Check.NOISE, Check.VIEW, Check.THRESHOLDS)

log = logging.getLogger(__name__)


class Checkup:
    """`known_now` gives findings that need no check, and so are never out of date."""

    def __init__(self, home: Home, desk: SupervisedDesk, known_now: Callable[[], Sequence[Finding]]) -> None:
        self._home, self._desk, self._known_now = home, desk, known_now
        self._raised: list[Finding] = []
        self._due_s = 0.0

    @property
    def warnings(self) -> list[Finding]:
        return [*self._known_now(), *self._raised]

    def if_due(self) -> None:
        if self._raised or time.monotonic() >= self._due_s:
            self.run()

    def run(self) -> None:
        """What a device's state already tells, moment by moment, is left out."""
        folder, config, live = self._home.folder, self._home.config, self._home.vault.live
        with Listening(self._desk, config.checks.listen_s) as listening:
            survey = listening.await_survey()
        out_of_use = {device.health.device for device in survey.devices if not device.was_opened or device.outage}
        findings = [
            *station_findings(folder, config, self._desk.traits, live=live),
            *backup_findings(self._home),
            *(each for each in survey_findings(folder, config, survey, live=live) if each.subject not in out_of_use),
        ]
        known = {(each.subject, each.check) for each in self._raised}
        self._raised = [each for each in findings if each.raised and each.check not in NOT_FOR_OPERATORS]
        self._due_s = time.monotonic() + DAY_S
        for warning in self._raised:
            if (warning.subject, warning.check) not in known:
                log.warning("%s. %s", warning.cause, warning.remedy)

"""The doctor's checks, run by the service on itself."""

import logging
import time

from biostation.calibration.diagnosis.finding import Check, Finding
from biostation.calibration.diagnosis.survey import Listening
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.home import Home
from biostation.workflows.doctor.checks import backup_findings, station_findings, survey_findings

DAY_S = 86_400.0
ROOM_CHECKS = (Check.LIGHT, Check.NOISE, Check.VIEW)  # a closed branch is dark and empty, and has cleaners

log = logging.getLogger(__name__)


class Checkup:
    def __init__(self, home: Home, desk: SupervisedDesk) -> None:
        self._home, self._desk = home, desk
        self.warnings: tuple[Finding, ...] = ()
        self._due_s = 0.0

    def if_due(self) -> None:
        if self.warnings or time.monotonic() >= self._due_s:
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
        known = {(each.subject, each.check) for each in self.warnings}
        self.warnings = tuple(
            each for each in findings if each.raised and each.check not in (*ROOM_CHECKS, Check.PRESENCE)
        )
        self._due_s = time.monotonic() + DAY_S
        for warning in self.warnings:
            if (warning.subject, warning.check) not in known:
                log.warning("%s. %s", warning.cause, warning.remedy)

"""Examines a home, with or without a service running in it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import biostation
from biostation.calibration.diagnosis import computer
from biostation.calibration.diagnosis.calibrations import calibrations_in_use
from biostation.calibration.diagnosis.consultation import ANSWER_EVERY_S, Answerer, ask_service
from biostation.calibration.diagnosis.diagnosis import Diagnosis
from biostation.calibration.diagnosis.finding import STATION, Check, Finding, worst
from biostation.calibration.diagnosis.survey import Listening, Survey
from biostation.core.clock import wall_time
from biostation.core.config import Config
from biostation.core.errors import BiostationError, InputError
from biostation.core.progress import Notice, no_notice
from biostation.edge.station import supervision
from biostation.edge.station.desk_lock import desk_held, desk_holder
from biostation.edge.station.lender import ROUND_EVERY_S, Lender
from biostation.edge.verifier.home import CONFIG_NAME, FIRST_BOOT_NAME, VAULT_NAME, Home, config_of, home_folder
from biostation.workflows.chores import Chore, doing
from biostation.workflows.devices import setup_of, setups_of
from biostation.workflows.doctor.checks import backup_findings, centre_findings, station_findings, survey_findings

DOCTOR = "`biostation doctor`"
STATION_CHECKED_EVERY_S = 30.0
QUIET = logging.NullHandler()  # or Python would print each outage across the findings, which tell of it anyway


def examine(home: Path | None = None, notice: Notice = no_notice) -> Diagnosis:
    """What is wrong becomes a finding, not an exception."""
    with _Examination.of(home_folder(home), notice) as examination:
        return next(diagnosis for diagnosis, complete in examination.rounds() if complete)


def watch(home: Path | None = None, notice: Notice = no_notice) -> Iterator[tuple[Diagnosis, bool]]:
    """About two a second, each with whether every device has been heard for long enough."""
    with _Examination.of(home_folder(home), notice) as examination:
        yield from examination.rounds()


def _config_of_station(folder: Path) -> Config:
    """A mistyped folder must not become a test home, which would pass and then stand in the way of setup."""
    config = config_of(folder)
    if not any((folder / name).exists() for name in (CONFIG_NAME, VAULT_NAME, FIRST_BOOT_NAME)):
        raise InputError(f"There is no station in {folder}", "Run `biostation setup`, or name its folder with --home.")
    return config


@dataclass
class _Examination:
    folder: Path
    config: Config | None = None
    live: bool | None = None
    standing: list[Finding] = field(default_factory=list)  # what is checked once
    next_survey: Callable[[], Survey] | None = None

    @classmethod
    @contextmanager
    def of(cls, folder: Path, notice: Notice) -> Iterator["_Examination"]:
        examination = cls(folder)
        with ExitStack() as resources:
            with examination._checking(Check.CONFIGURATION, "valid"):
                examination.config = _config_of_station(folder)
            if config := examination.config:
                with examination._checking(Check.VAULT, "opens"):
                    home = Home.open(folder, notice=notice)
                    with home.vault:
                        examination.live = home.vault.live
                        examination.standing += backup_findings(home) + centre_findings(home)
                with examination._checking(Check.CONFIGURATION):
                    examination.next_survey = examination._surveys(config, resources)
            yield examination

    def rounds(self) -> Iterator[tuple[Diagnosis, bool]]:
        of_station: list[Finding] = []
        due_s = 0.0
        while True:
            survey, silence = self._survey()
            if self.config and self.folder.is_dir() and time.monotonic() > due_s:
                traits = {device.health.trait for device in survey.devices} if survey else set()
                of_station = list(station_findings(self.folder, self.config, traits, live=bool(self.live)))
                due_s = time.monotonic() + STATION_CHECKED_EVERY_S
            yield self._diagnosis([*self.standing, *of_station, *silence], survey), survey is None or survey.complete
            time.sleep(ANSWER_EVERY_S / 2)

    @contextmanager
    def _checking(self, check: Check, if_fine: str | None = None) -> Iterator[None]:
        found, place = Finding(subject=STATION, check=check), len(self.standing)
        try:
            yield
        except BiostationError as error:
            self.standing.append(found.fails_with(error))
        except OSError as error:
            cause = f"{error.filename or self.folder}: {error.strerror}"
            self.standing.append(
                found.fails(cause, "Check the disk's space, and run this as root or the home's owner.")
            )
        else:
            if if_fine:
                self.standing.insert(place, found.model_copy(update={"measured": if_fine}))

    def _surveys(self, config: Config, resources: ExitStack) -> Callable[[], Survey]:
        """Without a service the doctor takes its place: it opens the devices, lends them and answers other doctors."""
        folder = self.folder
        if holder := desk_holder(folder):
            return partial(ask_service, folder, holder)
        resources.enter_context(desk_held(folder, DOCTOR))
        logging.getLogger(supervision.__name__).addHandler(QUIET)
        self.standing += computer.ports(config)
        desk = supervision.SupervisedDesk(setups_of(folder))
        lender = Lender(folder, desk, partial(setup_of, folder))
        lender.settle()
        listen = partial(Listening, resources.enter_context(desk), config.checks.listen_s)
        answerer = resources.enter_context(closing(Answerer(folder, listen, lambda: None)))
        lending = Chore("lending", ROUND_EVERY_S, partial(lender.round, lambda settle: settle()))
        resources.enter_context(doing([lending, Chore("survey", ANSWER_EVERY_S, answerer.round)]))
        return resources.enter_context(listen()).survey

    def _survey(self) -> tuple[Survey | None, list[Finding]]:
        try:
            return self.next_survey() if self.next_survey else None, []
        except BiostationError as error:
            return None, [Finding(subject=STATION, check=Check.SERVICE).fails_with(error)]

    def _diagnosis(self, findings: list[Finding], survey: Survey | None) -> Diagnosis:
        devices, calibrations = survey.devices if survey else (), {}
        if survey and self.config:
            findings += survey_findings(self.folder, self.config, survey, live=bool(self.live))
        for device in devices:
            with suppress(InputError):  # a damaged one has its finding
                calibrations[device.health.device] = tuple(calibrations_in_use(self.folder, device))
        return Diagnosis(
            station=self.config.name if self.config else STATION,
            release=biostation.__version__,
            made_at=wall_time(),
            live=self.live,
            verdict=worst(findings),
            findings=tuple(findings),
            devices=devices,
            calibrations=calibrations,
        )

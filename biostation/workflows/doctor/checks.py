"""Every check, for the command and for the service's daily round."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from biostation.calibration.diagnosis import computer
from biostation.calibration.diagnosis.broker import broker_findings
from biostation.calibration.diagnosis.calibrations import calibration_findings, models_finding, thresholds_findings
from biostation.calibration.diagnosis.certificates import certificate_findings
from biostation.calibration.diagnosis.devices import device_findings
from biostation.calibration.diagnosis.finding import STATION, Check, Finding
from biostation.calibration.diagnosis.survey import Survey
from biostation.core.config import Config
from biostation.core.errors import BiostationError
from biostation.edge.verifier.home import Home
from biostation.workflows.housekeeping import backup_problems


def station_findings(folder: Path, config: Config, traits: set[str], *, live: bool) -> Iterator[Finding]:
    yield models_finding(folder, config, traits)
    yield computer.disk(folder, config.checks.least_free_gb)
    yield computer.clock(folder, live=live)
    yield from certificate_findings(config, folder)
    yield from broker_findings(config, folder)


def backup_findings(home: Home) -> list[Finding]:
    settings = home.config.backups
    found = Finding(subject=STATION, check=Check.BACKUP, tolerance=f"every {settings.every_hours:g} h")
    if not (settings.folder or home.vault.live):
        return [found.skipped("not scheduled")]
    problems = [found.warns(problem.cause, problem.remedy) for problem in backup_problems(home)]
    return problems or [found.model_copy(update={"measured": "up to date"})]


def centre_findings(home: Home) -> list[Finding]:
    if home.config.central is None:
        return []
    from biostation.workflows.central.branch import centre_finding  # a station on its own need not load its libraries

    return [centre_finding(home)]


def survey_findings(folder: Path, config: Config, survey: Survey, *, live: bool) -> Iterator[Finding]:
    if survey.broker_healthy is not None:
        found = Finding(subject="mqtt", check=Check.SERVICE, measured="connected" if survey.broker_healthy else "away")
        remedy = "Mend the broker's finding if there is one, or read why in `journalctl -u biostation -n 50`."
        yield found.fails("The service is not connected to its broker", remedy, when=not survey.broker_healthy)
    if not survey.devices:
        found = Finding(subject=STATION, check=Check.PRESENCE, measured="no device")
        yield found.warns("No device is configured", "Plug the sensors in and run `biostation setup`.")
    for device in survey.devices:
        yield from device_findings(device, survey.load, config.checks)
        yield from calibration_findings(folder, device, config.checks.calibration_days, live=live)
        with suppress(BiostationError):  # the check of the models reports it
            yield from thresholds_findings(folder, device) if live else ()

"""Puts each device through the contract and the limits, and keeps a recording of whatever fails."""

import getpass
import re
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from biostation.calibration.report import Verdict
from biostation.core.clock import wall_time
from biostation.core.errors import BiostationError, InputError
from biostation.core.progress import Notice, no_notice
from biostation.edge.verifier.decision import Origin
from biostation.edge.verifier.home import CONFIG_NAME, config_of
from biostation.simulators.recordings import Recorder
from biostation.simulators.recordings.writing import settings_without_secrets
from biostation.workflows.devices import configured, reserved, setup_of
from biostation.workflows.power import Power
from biostation.workflows.selftest.contract import CONTRACT, Clause
from biostation.workflows.selftest.limits import LIMITS, Measure
from biostation.workflows.selftest.reports import write_reports
from biostation.workflows.selftest.results import DeviceResults, Result, SelfTest, this_computer
from biostation.workflows.selftest.subject import Breach, CannotTest, Subject

Findings = Sequence[str | Measure | Exception]
Trials = dict[tuple[str, ...], Callable[[Subject], Findings]]  # by the checks that each gives


@dataclass(frozen=True)
class Tester:
    home: Path
    output: Path  # the folder for the reports and the recordings
    power: Power | None = None
    ask: Notice | None = None  # reaches the person at the bench, if there is one
    encrypt: bool = True
    notice: Notice = no_notice

    def run(self, names: Sequence[str] = ()) -> SelfTest:
        """Of these devices, or of all."""
        if not (names := list(dict.fromkeys(names or configured(self.home)))):
            raise InputError(f"{self.home / CONFIG_NAME} lists no device", "Run `biostation setup` first.")
        for name in names:  # a mistake is found before the first device's minute is spent
            setup_of(self.home, name)
        self.output.mkdir(parents=True, exist_ok=True)
        began, devices = wall_time(), [self._device(name) for name in names]
        passed = all(result.verdict is not Verdict.FAIL for device in devices for result in device.results)
        report = SelfTest(
            time=began.isoformat(timespec="seconds"), passed=passed, computer=this_computer(), devices=devices
        )
        write_reports(report, self.output)
        return report

    def _device(self, name: str) -> DeviceResults:
        with reserved(self.home, name, f"a self-test by {getpass.getuser()}", corrected=False) as device:
            subject = Subject(name, device.setup, device.driver, config_of(self.home).checks, self.power, self.ask)
            results = list(self._results(subject))
            settings = {key: str(value) for key, value in settings_without_secrets(device.driver).items()}
            return DeviceResults(
                name=name,
                driver=device.setup.driver,
                origin=device.origin,
                device_model=device.driver.device_model,
                serial_number=device.driver.serial_number,
                settings={} if device.origin is Origin.SIMULATED else settings,
                results=results,
            )

    def _results(self, subject: Subject) -> Iterator[Result]:
        clauses: Trials = {(clause.__name__.replace("_", " "),): partial(_one, clause) for clause in CONTRACT}
        opens = None
        for checks, trial in {**clauses, **LIMITS}.items():
            if opens is False:
                results = [_result(check, CannotTest("it does not open")) for check in checks]
            else:
                results = self._recorded(subject, checks, trial)
                opens = opens or results[0].verdict is Verdict.PASS
            for result in results:
                self.notice(f"{subject.name}: {result.check}: {result.verdict}")
                yield result

    def _recorded(self, subject: Subject, checks: Sequence[str], trial: Callable[[Subject], Findings]) -> list[Result]:
        path = self.output / re.sub(r"[^\w.-]", "-", f"{subject.name}-{checks[0]}-{wall_time():%Y%m%dT%H%M%S.%f}.mcap")
        began_s = time.monotonic()
        with Recorder(path, {subject.name: (subject.setup.driver, subject.driver)}, encrypt=self.encrypt):
            try:
                findings = trial(subject)
            except Exception as error:  # a driver's own bug is just what is looked for
                findings = [error] * len(checks)
            finally:
                subject.driver.close()
        took_s = round((time.monotonic() - began_s) / len(checks), 3)
        results = [_result(check, finding, took_s, path) for check, finding in zip(checks, findings, strict=True)]
        if not any(result.recording for result in results):
            path.unlink()
        return results


def _one(clause: Clause, subject: Subject) -> Findings:
    return [clause(subject)]


def _result(check: str, finding: str | Measure | Exception, took_s: float = 0, recording: Path | None = None) -> Result:
    result = partial(Result, check=check, detail=str(finding), took_s=took_s)
    match finding:
        case str():
            return result(verdict=Verdict.PASS)
        case CannotTest():
            return result(verdict=Verdict.SKIPPED)
        case Measure(passed=True):
            return result(verdict=Verdict.PASS, value=finding.value)
        case Measure():
            return result(verdict=Verdict.FAIL, value=finding.value, recording=recording)
    # The message of an unforeseen error could quote readings. Replaying the recording gives it again.
    detail = (
        str(finding)
        if isinstance(finding, Breach | BiostationError)
        else f"The driver failed with {type(finding).__name__}"
    )
    where = "".join(traceback.format_tb(finding.__traceback__))
    return result(verdict=Verdict.FAIL, detail=detail, traceback=where, recording=recording)

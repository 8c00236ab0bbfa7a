"""Guides a field engineer from a terminal or a pipe, and shows what came of a calibration."""

import sys
import time
from collections.abc import Iterable

from biostation.calibration.sensors.procedure import Step
from biostation.cli.output import print_json, print_table, warn
from biostation.drivers.corrections import Check, SensorCalibration
from biostation.workflows.calibrating import Outcome

UNANSWERED_S = 10


class TerminalEngineer:
    def __init__(self) -> None:
        self._last_hint = ""

    def ask(self, step: Step) -> None:
        self._last_hint = ""
        warn(f"{step.prompt}{' Press Enter to record.' if step.confirm else ''}")
        if step.confirm:
            if not sys.stdin.readline():
                warn(f"There is no keyboard, so recording begins in {UNANSWERED_S} s.")
                time.sleep(UNANSWERED_S)
            warn("Recording.")

    def tell(self, hint: str) -> None:
        if hint != self._last_hint:
            warn(hint)
        self._last_hint = hint


def show(outcomes: Iterable[Outcome], *, as_json: bool, briefly: bool = False) -> int:
    """Each as it comes; in brief, only the figures that need attention. Returns the exit status."""
    done = []
    for outcome in outcomes:
        done.append(outcome)
        if outcome.error:
            warn(f"{outcome.device}: {outcome.error}")
        elif outcome.calibration and not as_json:
            _print_figures(outcome.calibration, briefly=briefly)
            print(_verdict(outcome, outcome.calibration), flush=True)
    if as_json:
        print_json({"passed": all(each.passed for each in done), "calibrations": [_plain(each) for each in done]})
    return max(each.error.exit_status if each.error else int(not each.passed) for each in done)


def _print_figures(calibration: SensorCalibration, *, briefly: bool) -> None:
    drift = {check.name: check for check in calibration.drift}
    drifted = [check for check in calibration.drift if not check.passed]
    failed = [check for check in calibration.checks if not check.passed]

    def row(check: Check) -> list[str]:
        result = "FAIL" if not check.passed else "pass" if check.tolerance else ""
        change = drift.get(check.name)
        moved = f"{float(f'{change.value:.2g}'):+g}{'' if change.passed else ' DRIFT'}" if change else ""
        return [check.name, check.measured, check.tolerance, result, moved]

    attention = {check.name for check in failed + drifted}
    if rows := [row(check) for check in calibration.checks if not briefly or check.name in attention]:
        since = f"since version {calibration.compared_with}" if calibration.compared_with else ""
        print_table(("figure", "measured", "tolerance", "result", since), rows)
    for remedy in dict.fromkeys(check.remedy for check in failed + drifted):
        print(remedy)


def _verdict(outcome: Outcome, calibration: SensorCalibration) -> str:
    subject = f"{outcome.device or 'The files'} ({calibration.kind}, {calibration.method})"
    if outcome.applied:
        return f"{subject}: passed. Version {calibration.version} is in use."
    if outcome.passed:
        return f"{subject}: passed. Nothing was stored{'' if outcome.device else '; --device NAME applies it'}."
    kept = f" Version {calibration.compared_with} stays in use." if calibration.compared_with else ""
    return f"{subject}: FAILED, and not applied.{kept}"


def _plain(outcome: Outcome) -> dict[str, object]:
    plain: dict[str, object] = {"device": outcome.device, "passed": outcome.passed, "applied": outcome.applied}
    if error := outcome.error:
        plain |= {"error": type(error).__name__, "cause": error.cause, "remedy": error.remedy}
    if calibration := outcome.calibration:
        plain |= calibration.model_dump(mode="json", exclude={"series"})
        for name, checks in (("checks", calibration.checks), ("drift", calibration.drift)):
            plain[name] = [{**check.model_dump(), "passed": check.passed} for check in checks]
    return plain

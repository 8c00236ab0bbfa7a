"""What a self-test found."""

import platform
import re
from importlib.metadata import distributions, requires
from pathlib import Path
from typing import Literal

from biostation import __version__
from biostation.calibration.report import Verdict
from biostation.core.validation import Strict
from biostation.edge.verifier.decision import Origin


class Result(Strict):
    check: str
    verdict: Verdict
    detail: str  # what was measured, why it failed, or why it was skipped
    value: float | None = None  # of a limit, in the unit that `detail` shows
    took_s: float = 0
    traceback: str | None = None
    recording: Path | None = None


class DeviceResults(Strict):
    name: str
    driver: str
    origin: Origin
    device_model: str
    serial_number: str | None
    settings: dict[str, str]  # without passwords
    results: list[Result]


class SelfTest(Strict):
    format: Literal[1] = 1
    time: str
    passed: bool
    computer: dict[str, str]
    devices: list[DeviceResults]

    @property
    def results(self) -> list[Result]:
        return [result for device in self.devices for result in device.results]

    def count(self, verdict: Verdict) -> int:
        return sum(result.verdict is verdict for result in self.results)


def this_computer() -> dict[str, str]:
    """The versions that a driver's behaviour may depend on."""
    used = [each for each in requires("biostation") or () if "extra" not in each or "realsense" in each]
    needed = {re.split(r"[^\w.-]", requirement)[0].lower() for requirement in used}
    libraries = {each.name.lower(): each.version for each in distributions() if each.name.lower() in needed}
    system = {"biostation": __version__, "system": platform.platform(), "python": platform.python_version()}
    return system | dict(sorted(libraries.items()))

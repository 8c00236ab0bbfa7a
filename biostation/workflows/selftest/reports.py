"""A self-test as JUnit XML for a CI server, JSON for programs and HTML for people."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from biostation.calibration.report import Page, Section, Table, Verdict
from biostation.core.storage import write_atomically
from biostation.workflows.selftest.results import DeviceResults, Result, SelfTest

JUNIT_NAME, JSON_NAME, HTML_NAME = "selftest.xml", "selftest.json", "selftest.html"
HOW_TO_REPORT = (
    "To have a driver fixed, send this whole folder. A recording holds what the device sent, and so the biometrics of "
    "whoever used it: send the key of an encrypted one (`biostation recordings key FILE`) by another way."
)


def write_reports(report: SelfTest, folder: Path) -> None:
    write_atomically(folder / JUNIT_NAME, _junit(report))
    write_atomically(folder / JSON_NAME, report.model_dump_json(indent=2).encode())
    _page(report).write(folder / HTML_NAME)


def _junit(report: SelfTest) -> bytes:
    root = Element("testsuites", _tally(report.results), name="biostation selftest")
    for device in report.devices:
        suite = SubElement(root, "testsuite", _tally(device.results), name=_legible(device.name), timestamp=report.time)
        properties = SubElement(suite, "properties")
        for name, value in _facts(device).items():
            SubElement(properties, "property", name=name, value=_legible(value))
        for result in device.results:
            case = SubElement(
                suite, "testcase", classname=_legible(device.name), name=result.check, time=str(result.took_s)
            )
            if result.verdict is Verdict.SKIPPED:
                SubElement(case, "skipped", message=_legible(result.detail))
            elif result.verdict is Verdict.FAIL:
                SubElement(case, "failure", message=_legible(result.detail)).text = result.traceback
            attachment = f"\n[[ATTACHMENT|{_legible(str(result.recording))}]]" if result.recording else ""
            SubElement(case, "system-out").text = _legible(result.detail) + attachment
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _tally(results: list[Result]) -> dict[str, str]:
    verdicts = Counter(result.verdict for result in results)
    counts = {
        "tests": len(results),
        "failures": verdicts[Verdict.FAIL],
        "errors": 0,
        "skipped": verdicts[Verdict.SKIPPED],
    }
    return {name: str(count) for name, count in counts.items()} | {
        "time": f"{sum(each.took_s for each in results):.3f}"
    }


def _legible(text: str) -> str:
    """XML cannot hold control characters, and a device names itself as it likes."""
    return "".join(char if char.isprintable() else "?" for char in text)


def _facts(device: DeviceResults) -> dict[str, str]:
    identity = {"model": device.device_model, "serial number": device.serial_number or "unknown"}
    return {"driver": device.driver, "origin": device.origin.value, **identity, **device.settings}


def _page(report: SelfTest) -> Page:
    sections = [_section(device) for device in report.devices]
    if not report.passed:
        sections.insert(0, Section("What to do", [HOW_TO_REPORT]))
    sections.append(Section("This computer", [_listed(report.computer.items())]))
    counts = ", ".join(f"{report.count(each)} {each}" for each in (Verdict.PASS, Verdict.FAIL, Verdict.SKIPPED))
    return Page("Self-test", f"{report.time}: {counts}", sections, Verdict.PASS if report.passed else Verdict.FAIL)


def _section(device: DeviceResults) -> Section:
    rows = [(result.check, result.verdict, result.detail) for result in device.results]
    recordings = dict.fromkeys(result.recording.name for result in device.results if result.recording)
    parts: list[str | Table] = [_listed(_facts(device).items()), Table(["Check", "Verdict", "Found"], rows)]
    notes = [f"Recording: {name}" for name in recordings]
    return Section(device.name, [*parts, *notes], Verdict.FAIL if recordings else Verdict.PASS)


def _listed(facts: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in facts)

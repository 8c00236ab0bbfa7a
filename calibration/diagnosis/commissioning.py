"""The report that a field engineer leaves behind."""

from collections.abc import Iterable
from pathlib import Path

from biostation.calibration.diagnosis.diagnosis import Diagnosis
from biostation.calibration.diagnosis.finding import Check, Finding, worst
from biostation.calibration.diagnosis.survey import DeviceSurvey
from biostation.calibration.report import Page, Section, Table, Verdict, plot
from biostation.core.storage import write_atomically
from biostation.drivers import corrections
from biostation.edge.verifier.decision import Origin

CHECK_HEADINGS = ("Check", "Measured", "Tolerance", "Result")
BLANK = "_" * 28


def write_report(diagnosis: Diagnosis, path: Path) -> Path:
    """Returns the path of the JSON twin."""
    _page(diagnosis).write(path)
    write_atomically(twin := path.with_suffix(".json"), diagnosis.model_dump_json(indent=2).encode() + b"\n")
    return twin


def _page(diagnosis: Diagnosis) -> Page:
    sections = [_summary(diagnosis), _station(diagnosis), *(_device(diagnosis, each) for each in diagnosis.devices)]
    signatures = Table(("", "Name", "Date", "Signature"), [(who, *[BLANK] * 3) for who in ("Engineer", "Branch")])
    subtitle = f"{diagnosis.made_at:%Y-%m-%d %H:%M} UTC · biostation {diagnosis.release}"
    if diagnosis.live is False:
        subtitle += " · a test home, not for real business"
    title = f"Commissioning of {diagnosis.station}"
    return Page(title, subtitle, [*sections, Section("Acceptance", [signatures])], diagnosis.verdict)


def _summary(diagnosis: Diagnosis) -> Section:
    section, rows = Section("Summary"), []
    for device in diagnosis.devices:
        name, own = device.health.device, _findings_of(diagnosis, device)
        calibration = next((finding.measured for finding in own if finding.check is Check.CALIBRATION), "-")
        rows.append((name, device.device_model, device.serial_number or "-", device.origin, calibration, _verdict(own)))
    section.parts.append(Table(("Device", "Model", "Serial number", "Origin", "Calibration", "Result"), rows))
    if any(device.origin is not Origin.LIVE for device in diagnosis.devices):
        section.parts.append("The figures of a simulated device say nothing about real hardware.")
    if raised := [(each.verdict, each.subject, each.cause, each.remedy) for each in diagnosis.raised]:
        section.parts.append(Table(("Result", "Of", "Cause", "Remedy"), raised))
    return section


def _station(diagnosis: Diagnosis) -> Section:
    of_devices = [finding for device in diagnosis.devices for finding in _findings_of(diagnosis, device)]
    own = [finding for finding in diagnosis.findings if finding not in of_devices]
    return Section(
        "The station", [Table(("Of", *CHECK_HEADINGS), [(each.subject, *_row(each)) for each in own])], worst(own)
    )


def _device(diagnosis: Diagnosis, device: DeviceSurvey) -> Section:
    name, own = device.health.device, _findings_of(diagnosis, device)
    section = Section(f"{name}: {device.device_model}", [Table(CHECK_HEADINGS, list(map(_row, own)))], _verdict(own))
    if device.delays_ms:
        with plot(section, "How late the readings arrived, with every sensor streaming.", (7.0, 1.6)) as figure:
            axes = figure.subplots()
            axes.plot(*zip(*device.delays_ms, strict=True), ".-", markersize=3, linewidth=0.5)
            axes.set(xlabel="Time (s)", ylabel="Delay (ms)", ylim=(0, None))
    for calibration in diagnosis.calibrations.get(name, ()):
        _add_calibration(section, calibration)
    return section


def _add_calibration(section: Section, calibration: corrections.SensorCalibration) -> None:
    section.parts.append(
        f"Calibration: {calibration.kind}, version {calibration.version} of {calibration.made_at:%Y-%m-%d}. "
        f"Method: {calibration.method}. Source: {calibration.source}."
    )
    section.parts.append(Table(CHECK_HEADINGS, _check_rows(calibration.checks, Verdict.FAIL)))
    if calibration.drift:
        headings = (f"Drift since version {calibration.compared_with}", *CHECK_HEADINGS[1:])
        section.parts.append(Table(headings, _check_rows(calibration.drift, Verdict.WARNING)))
    for series in calibration.series:
        with plot(section, series.title, (7.0, 2.6)) as figure:
            axes = figure.subplots()
            for legend, points in series.points.items():
                axes.plot(*zip(*points, strict=True), "-" if series.joined else ".", label=legend)
            axes.set(xlabel=series.x_label, ylabel=series.y_label)
            if series.picture:
                axes.set_aspect("equal")
                axes.invert_yaxis()
            if len(series.points) > 1:
                axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _check_rows(checks: Iterable[corrections.Check], if_out: Verdict) -> list[tuple[object, ...]]:
    return [
        (
            each.name,
            each.measured,
            each.tolerance,
            (Verdict.PASS if each.passed else if_out) if each.tolerance else None,
        )
        for each in checks
    ]


def _findings_of(diagnosis: Diagnosis, device: DeviceSurvey) -> list[Finding]:
    return [finding for finding in diagnosis.findings if finding.subject == device.health.device]


def _verdict(findings: list[Finding]) -> Verdict:
    """A device that was lent has not passed anything."""
    return Verdict.SKIPPED if findings[0].verdict is Verdict.SKIPPED else worst(findings)


def _row(finding: Finding) -> tuple[object, ...]:
    return finding.check, finding.measured, finding.tolerance, finding.verdict

"""Judges one device by its survey."""

from collections.abc import Iterator

from biostation.calibration.diagnosis.finding import Check, Finding
from biostation.calibration.diagnosis.signals import signal_findings
from biostation.calibration.diagnosis.survey import DeviceSurvey, Load
from biostation.calibration.diagnosis.timing import timing_findings
from biostation.core.errors import Fault
from biostation.core.settings.checks import CheckSettings
from biostation.drivers.microphone import RATE_HZ as SPEECH_RATE_HZ
from biostation.edge.station.health import DeviceState

CHECK_OF_FAULT = {
    Fault.ABSENT: Check.PRESENCE,
    Fault.FORBIDDEN: Check.PERMISSION,
    Fault.BUSY: Check.BUSY_PORT,
    Fault.SILENT: Check.RESPONSE,
    Fault.PROTOCOL: Check.PROTOCOL,
}
CHECK_OF_WORDS = {"is frozen": Check.FROZEN, "the calibration is": Check.CALIBRATION}  # a driver finds these itself


def device_findings(device: DeviceSurvey, load: Load, limits: CheckSettings) -> Iterator[Finding]:
    yield _presence(device)
    if device.health.battery_percent is not None:
        yield _battery(device.health.device, device.health.battery_percent, limits)
    if device.native_rate_hz:
        yield _native_rate(device.health.device, device.native_rate_hz)
    if device.figures and device.usual_rate_hz:
        yield from _first_cause_only(timing_findings(device, device.usual_rate_hz, load, limits))
    if device.figures:
        yield from _first_cause_only(signal_findings(device, limits))


def _first_cause_only(findings: Iterator[Finding]) -> Iterator[Finding]:
    """Lost readings also lower the rate, and a clipped sound is also loud."""
    culprit = None
    for finding in findings:
        yield finding.skipped(f"hidden by the {culprit}") if culprit else finding
        culprit = culprit or (finding.check if finding.raised else None)


def _presence(device: DeviceSurvey) -> Finding:
    health, name = device.health, device.health.device
    if outage := device.outage:
        rebind = f" If it was moved or replaced, run `biostation setup bind {name}`."
        remedy = outage.remedy + (rebind if outage.fault is Fault.ABSENT else "")
        told = (check for words, check in CHECK_OF_WORDS.items() if words in outage.cause)
        check = next(told, CHECK_OF_FAULT[outage.fault])
        return Finding(subject=name, check=check, measured=outage.fault).fails(outage.cause, remedy)
    found = Finding(subject=name, check=Check.PRESENCE, measured=device.device_model)
    match health.state:
        case DeviceState.LENT:
            return found.skipped(health.cause or "lent")
        case DeviceState.ASLEEP:
            remedy = "Switch it on, bring it near, and run `biostation doctor` again."
            return found.warns(f"{name} is switched off, charging or out of reach, and was not checked", remedy)
        case DeviceState.STARTING if not device.complete:
            return found.skipped("starting")
        case DeviceState.STARTING:
            return found.fails(f"{name} does not finish starting", "Unplug it and plug it in again.")
    return found


def _battery(name: str, percent: int, limits: CheckSettings) -> Finding:
    least = limits.least_battery_percent
    found = Finding(subject=name, check=Check.BATTERY, measured=f"{percent} %", tolerance=f"at least {least:g} %")
    return found.warns(f"The battery of {name} is at {percent} %", "Charge it.", when=percent < least)


def _native_rate(name: str, rate_hz: float) -> Finding:
    tolerance = f"at least {SPEECH_RATE_HZ} Hz"
    return Finding(subject=name, check=Check.NATIVE_RATE, measured=f"{rate_hz:.0f} Hz", tolerance=tolerance).fails(
        f"{name} records at {rate_hz:.0f} Hz, which cuts off the upper part of a voice",
        f"Use a wired microphone, not a headset in telephone mode, and run `biostation setup bind {name}`.",
        when=rate_hz < SPEECH_RATE_HZ,
    )

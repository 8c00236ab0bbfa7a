"""Judges whether a stream comes whole and on time.

A figure must be out in both halves of the time as well as in the whole, so that one hiccup raises nothing.
"""

from collections.abc import Iterator, Sequence

from biostation.calibration.diagnosis.figures import Figures
from biostation.calibration.diagnosis.finding import Check, Finding
from biostation.calibration.diagnosis.survey import DeviceSurvey, Load
from biostation.core.settings.checks import CheckSettings

FILMED_TRAITS = ("face", "face3d", "vein")
HANDOVERS = 3  # threads that a reading passes, each of which the computer may keep waiting
OVERLOADED_SHARE = 0.85
BETTER_LINK = (
    "Bring a wireless device within 3 m of the station and away from USB 3 ports. "
    "Give a wired one a new cable, and a USB port without a hub."
)


def timing_findings(device: DeviceSurvey, usual_hz: float, load: Load, limits: CheckSettings) -> Iterator[Finding]:
    """An overloaded computer delays any stream, and drops frames. A series waits in its link's buffer."""
    name, parts, filmed = device.health.device, device.figures, device.health.trait in FILMED_TRAITS
    set_rate = f"Set it to {usual_hz:.0f} Hz with its maker's tool, or correct [devices.{name}] in station.toml."
    more_light = "Give it more light, and a USB port that no other camera shares."
    loss = _loss(name, parts, usual_hz, limits.most_loss_percent)
    rate = _rate(name, parts, usual_hz, limits.most_rate_error_percent, more_light if filmed else set_rate)
    if filmed:  # a frame carries no time of the device's own, so it shows no drift
        yield from (_excused(loss, load), _excused(rate, load))
    else:
        yield from (
            loss,
            rate,
            _drift(name, "microphone" if device.health.trait == "voice" else "imu", parts, limits.most_drift_percent),
        )
    yield _excused(_jitter(name, parts, limits.most_jitter_ms + 1000 * HANDOVERS * load.lateness_s), load)


def _excused(finding: Finding, load: Load) -> Finding:
    if finding.raised and load.busy_share > OVERLOADED_SHARE:
        return finding.skipped(f"{finding.measured} while the computer was {100 * load.busy_share:.0f} % busy")
    return finding


def _loss(name: str, parts: Sequence[Figures], usual_hz: float, most: float) -> Finding:
    """A driver counts a frame that came late as lost, but a loss cannot exceed what is missing."""
    percents = [100 * min(part.lost_share, max(0.0, 1 - part.rate_hz / usual_hz)) for part in parts]
    found = Finding(subject=name, check=Check.LOSS, measured=f"{percents[0]:.1f} %", tolerance=f"at most {most:g} %")
    return found.fails(f"{name} loses {found.measured} or more of its readings", BETTER_LINK, when=min(percents) > most)


def _rate(name: str, parts: Sequence[Figures], usual_hz: float, most: float, remedy: str) -> Finding:
    rate_hz, tolerance = parts[0].rate_hz, f"{usual_hz:g} Hz ± {most:g} %"
    found = Finding(subject=name, check=Check.RATE, measured=f"{rate_hz:.1f} Hz", tolerance=tolerance)
    out = all(100 * abs(part.rate_hz / usual_hz - 1) > most for part in parts)
    return found.fails(f"{name} gives {rate_hz:.0f} readings a second instead of {usual_hz:.0f}", remedy, when=out)


def _drift(name: str, kind: str, parts: Sequence[Figures], most: float) -> Finding:
    percents = [100 * part.drift_share for part in parts]
    return Finding(subject=name, check=Check.DRIFT, measured=f"{percents[0]:+.2f} %", tolerance=f"± {most:g} %").fails(
        f"The clock of {name} runs {abs(percents[0]):.1f} % {'fast' if percents[0] > 0 else 'slow'}",
        f"Let it reach room temperature, then run `biostation calibrate {kind} --device {name}`.",
        when=min(percents) > most or max(percents) < -most,
    )


def _jitter(name: str, parts: Sequence[Figures], most_ms: float) -> Finding:
    measured, tolerance = f"{1000 * parts[0].jitter_s:.0f} ms", f"at most {most_ms:.0f} ms"
    return Finding(subject=name, check=Check.JITTER, measured=measured, tolerance=tolerance).warns(
        f"The readings of {name} come in bursts, up to {measured} late",
        BETTER_LINK,
        when=all(1000 * part.jitter_s > most_ms for part in parts),
    )

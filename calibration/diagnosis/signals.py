"""Judges what a sensor shows: whether it is alive and within its range, and the room's noise and light."""

from collections.abc import Iterator

from biostation.calibration.diagnosis.figures import SMALLEST_RANGE_G
from biostation.calibration.diagnosis.finding import Check, Finding
from biostation.calibration.diagnosis.survey import DeviceSurvey
from biostation.core.settings.checks import CheckSettings

MUTED_DBFS = -110.0  # well under the noise of a 16-bit converter
LEAST_DEPTH_SHARE = 0.05
REPLUG = "Switch it off and on, or unplug it and plug it in again. If it stays frozen, replace it."
SATURATIONS = {  # by trait: the share that may be clipped, and the remedy
    "voice": (0.01, "Lower its capture level with `alsamixer`, then run `biostation calibrate microphone`."),
    "face": (0.4, "Turn the camera away from windows and lamps, or draw the blind."),
    "vein": (0.4, "Shade it from sunlight and halogen lamps, then run `biostation calibrate vein`."),
}
MOTION_SATURATION = (0.5, f"Lay it on the desk. If it still reads over {SMALLEST_RANGE_G} g, replace it.")


def signal_findings(device: DeviceSurvey, limits: CheckSettings) -> Iterator[Finding]:
    """A figure must be out in both halves of the time as well, so that someone who walks past raises nothing."""
    name, trait, parts = device.health.device, device.health.trait, device.figures
    levels = [part.level for part in parts if part.level is not None]
    yield _liveliness(name, frozen=parts[0].frozen, muted=trait == "voice" and max(levels) < MUTED_DBFS)
    if clipped := [part.clipped_share for part in parts if part.clipped_share is not None]:
        yield _saturation(name, clipped, *SATURATIONS.get(trait, MOTION_SATURATION))
    match trait:
        case "voice":
            yield _noise(name, levels, limits.most_noise_dbfs)
        case "face":
            yield _light(name, levels, limits.least_brightness)
        case "face3d":
            yield _view(name, levels)


def _liveliness(name: str, *, frozen: bool, muted: bool) -> Finding:
    unmute = "Switch off its mute button, and raise its capture level with `alsamixer`."
    return (
        Finding(subject=name, check=Check.FROZEN, measured="yes" if frozen or muted else "no", tolerance="no")
        .fails(f"{name} gives no sound at all, not even hiss", unmute, when=muted)
        .fails(f"{name} repeats one reading", REPLUG, when=frozen)
    )


def _saturation(name: str, shares: list[float], most: float, remedy: str) -> Finding:
    measured, tolerance = f"{100 * shares[0]:.0f} %", f"at most {100 * most:g} %"
    return Finding(subject=name, check=Check.SATURATION, measured=measured, tolerance=tolerance).fails(
        f"{measured} of the signal of {name} is at the end of its range", remedy, when=min(shares) > most
    )


def _noise(name: str, levels_dbfs: list[float], most_dbfs: float) -> Finding:
    measured, tolerance = f"{levels_dbfs[0]:.0f} dBFS", f"at most {most_dbfs:g} dBFS"
    return Finding(subject=name, check=Check.NOISE, measured=measured, tolerance=tolerance).warns(
        f"{name} hears a steady noise of {measured}",
        "Move it away from fans, printers and music. If the room is quiet, lower its capture level with `alsamixer`.",
        when=min(levels_dbfs) > most_dbfs,
    )


def _light(name: str, greys: list[float], least: float) -> Finding:
    return Finding(
        subject=name, check=Check.LIGHT, measured=f"{greys[0]:.0f} of 255", tolerance=f"at least {least:g}"
    ).warns(
        f"The picture of {name} is too dark",
        "Open its lens cover, and light the client's place from the front.",
        when=max(greys) < least,
    )


def _view(name: str, shares: list[float]) -> Finding:
    measured, tolerance = f"{100 * shares[0]:.0f} % has depth", f"at least {100 * LEAST_DEPTH_SHARE:g} %"
    return Finding(subject=name, check=Check.VIEW, measured=measured, tolerance=tolerance).warns(
        f"{name} measures almost no depth",
        "Peel off its film, wipe its glass, keep sunlight off it, and check again with someone in the client's place.",
        when=max(shares) < LEAST_DEPTH_SHARE,
    )

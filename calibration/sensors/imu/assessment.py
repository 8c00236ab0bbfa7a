"""Fits an inertial unit by either method, and holds the result against the tolerances."""

from dataclasses import replace

import numpy as np

from biostation.calibration.sensors.imu.files import Session
from biostation.calibration.sensors.imu.multi_position import FEWEST_MOVES, fit_accelerometer, fit_gyroscope
from biostation.calibration.sensors.imu.six_position import find_parts, fit_six_positions, needed_parts
from biostation.calibration.sensors.imu.stills import SIDE_DIRECTIONS, SIDES, Stills, degrees_between, distinct_count
from biostation.calibration.sensors.procedure import Fit, all_pass, points
from biostation.core.samples import Floats
from biostation.drivers.corrections import Check, Series
from biostation.drivers.corrections.series import ImuCorrection, Triad

SIX, MULTI = "six-position", "multi-position"
FEWEST_POSITIONS = 12  # nine fix the unknowns; the rest can show that they are wrong
NEAR_SIDE_DEG = 40
LEAST_INDEPENDENCE = 0.1  # of a triad's axes: 1 if they are equally strong and at right angles
GAIN_RANGE = (0.85, 1.15)
MOST_MISALIGNMENT_DEG = 5
MOST_GRAVITY_ERROR_PERCENT = 0.5

REPLACE = "Check the range and units in the device's settings. If they are right, replace the unit."
STEADIER = "Repeat on a firm table, with the unit propped up and not held."
SLOWER = "Repeat with unhurried moves about all three axes, and put the unit down gently."


def missing_sides(upward: Floats) -> list[str]:
    reached = (degrees_between(upward[:, None], SIDE_DIRECTIONS) < NEAR_SIDE_DEG).any(axis=0)
    return [SIDES[index] for index in np.flatnonzero(~reached)]


def assess_six_positions(session: Session) -> Fit:
    motion, needed = session.motion, needed_parts(session.motion)
    parts = session.parts or find_parts(Stills.of(motion), in_counts=session.in_counts)
    missing = [part for part in needed if part not in parts]
    remedy = f"Repeat with: {', '.join(missing)}." if missing else ""
    coverage = Check(name="positions and turns", value=len(needed) - len(missing), least=len(needed), remedy=remedy)
    if missing:
        return Fit(SIX, [coverage])
    try:
        correction = fit_six_positions(motion, parts)
    except np.linalg.LinAlgError:
        return Fit(SIX, [coverage, _independence(0)])
    means = np.array([motion.acceleration_g[parts[side]].mean(axis=0) for side in SIDES])
    return _judged(Fit(SIX, [coverage]), correction, means, in_counts=session.in_counts)


def assess_many_positions(session: Session) -> Fit:
    stills = Stills.of(session.motion)
    upward, has_gyroscope = stills.upward(in_counts=session.in_counts), session.motion.rotation_dps is not None
    missing = missing_sides(upward)
    sides = f"Repeat, and include: {', '.join(missing)}." if missing else ""
    checks = [
        Check(name="different positions", value=distinct_count(upward), least=FEWEST_POSITIONS, remedy=STEADIER),
        Check(name="sides that were up", value=len(SIDES) - len(missing), least=len(SIDES), remedy=sides),
    ]
    if has_gyroscope and all_pass(checks):
        remedy = "Bring the unit closer to the station, and repeat."
        checks.append(Check(name="moves without loss", value=len(stills.moves()), least=FEWEST_MOVES, remedy=remedy))
    if not all_pass(checks):
        return Fit(MULTI, checks)

    means, series = stills.means(session.motion.acceleration_g), []
    correction = ImuCorrection(accelerometer=fit_accelerometer(means))
    if has_gyroscope:
        correction, misses, uncertain = fit_gyroscope(stills, correction.accelerometer, in_counts=session.in_counts)
        checks += [
            Check(
                name="gyroscope's miss in a move", value=np.median(misses).item(), unit="deg", most=1.5, remedy=SLOWER
            ),
            Check(name="gyroscope gain's uncertainty", value=uncertain, unit="%", most=1, remedy=SLOWER),
        ]
        missed = {"corrected": points(np.arange(len(misses)) + 1, misses)}
        series.append(Series(title="Gyroscope", x_label="move", y_label="miss (deg)", points=missed))
    return _judged(Fit(MULTI, checks, series=series), correction, means, in_counts=session.in_counts)


def _judged(fit: Fit, correction: ImuCorrection, still_means: Floats, *, in_counts: bool) -> Fit:
    triads = [triad for triad in (correction.accelerometer, correction.gyroscope) if triad]
    independence = _independence(min(1 / np.linalg.cond(triad.response) for triad in triads))
    if not independence.passed:
        return replace(fit, checks=[*fit.checks, independence])

    readings = {"corrected": correction.accelerometer.truth(still_means)} | ({} if in_counts else {"raw": still_means})
    errors = {name: 100 * (np.linalg.norm(means, axis=1) - 1) for name, means in readings.items()}
    worst = np.abs(errors["corrected"]).max()
    checks = [
        *fit.checks,
        Check(name="error in gravity", value=worst, unit="%", most=MOST_GRAVITY_ERROR_PERCENT, remedy=STEADIER),
        *_figures("accelerometer", correction.accelerometer, "g", most_bias=0.25, in_counts=in_counts),
    ]
    if correction.gyroscope:
        checks += _figures("gyroscope", correction.gyroscope, "deg/s", most_bias=10, in_counts=in_counts)
    plotted = {name: points(np.arange(len(each)) + 1, each) for name, each in errors.items()}
    gravity = Series(title="Gravity at rest", x_label="position", y_label="error (%)", points=plotted)
    return Fit(fit.method, checks, correction.model_copy(update={"in_counts": in_counts}), [gravity, *fit.series])


def _independence(value: float) -> Check:
    remedy = "An axis is dead, or two parts are the same. Repeat; if it stays, replace the unit."
    return Check(name="independence of the axes", value=value, least=LEAST_INDEPENDENCE, remedy=remedy)


def _figures(sensor: str, triad: Triad, unit: str, *, most_bias: float, in_counts: bool) -> list[Check]:
    """Raw counts have no nominal gain or zero to be held against."""
    checks = []
    for figure, values, raw_unit, own_unit, (least, most) in (
        ("gain", triad.gains, f"counts per {unit}", "", GAIN_RANGE),
        ("bias", triad.bias, "counts", unit, (-most_bias, most_bias)),
    ):
        for axis, value in zip("xyz", values, strict=True):
            check = Check(name=f"{sensor} {figure} {axis}", value=value, unit=raw_unit)
            limits = {"unit": own_unit, "least": least, "most": most, "most_drift": round((most - least) / 20, 6)}
            checks.append(check if in_counts else check.model_copy(update={**limits, "remedy": REPLACE}))
    axes = np.array(triad.response)
    skew = np.abs(degrees_between(axes, np.roll(axes, 1, axis=0)) - 90).max()
    name = f"{sensor} misalignment"
    return [*checks, Check(name=name, value=skew, unit="deg", most=MOST_MISALIGNMENT_DEG, most_drift=1, remedy=REPLACE)]

from dataclasses import replace

import numpy as np
import pytest

from biostation.calibration.sensors.imu.assessment import assess_many_positions, assess_six_positions
from biostation.calibration.sensors.imu.files import Session
from biostation.calibration.sensors.imu.procedure import ImuProcedure
from biostation.calibration.sensors.procedure import Source
from biostation.core.samples import Motion
from biostation.simulators import props
from biostation.simulators.flaws import flaw_of
from tests.calibration.sensors.fits import ScriptedBench, failures, figures

FLAW = flaw_of(
    {
        "accelerometer_bias_g": [0.08, -0.05, 0.1],
        "accelerometer_gain": [1.05, 0.96, 1.03],
        "gyroscope_bias_dps": [3, -2, 1],
        "gyroscope_gain": [0.95, 1.04, 1.02],
        "misalignment_deg": 1.5,
    },
    Motion,
)
TUMBLED, SIX_SIDES = props.tumbled(np.random.default_rng(1)), props.on_six_sides(np.random.default_rng(1))
METHODS = pytest.mark.parametrize(
    ("assess", "truth"), [(assess_many_positions, TUMBLED), (assess_six_positions, SIX_SIDES)]
)


def rows(motion, chosen):
    return Motion(*(values[chosen] for values in vars(motion).values()))


@METHODS
def test_bias_gain_and_misalignment_are_recovered(assess, truth):
    fit = assess(Session(FLAW(truth)))
    found = figures(fit)
    assert not failures(fit)
    assert [found[f"accelerometer bias {axis}"] for axis in "xyz"] == pytest.approx([0.08, -0.05, 0.1], abs=1e-3)
    assert [found[f"gyroscope gain {axis}"] for axis in "xyz"] == pytest.approx([0.95, 1.04, 1.02], abs=2e-3)
    assert found["accelerometer misalignment"] == pytest.approx(1.5, abs=0.05)
    corrected = fit.correction.apply(FLAW(TUMBLED))
    assert corrected.acceleration_g == pytest.approx(TUMBLED.acceleration_g, abs=3e-3)
    assert corrected.rotation_dps == pytest.approx(TUMBLED.rotation_dps, abs=0.5)


@METHODS
@pytest.mark.parametrize("count", [0, 1, 40, 1500])
def test_a_session_that_stops_early_is_not_fitted(assess, truth, count):
    fit = assess(Session(rows(truth, slice(count))))
    assert fit.correction is None
    assert failures(fit)


@METHODS
@pytest.mark.parametrize("sensor", ["acceleration_g", "rotation_dps"])
@pytest.mark.parametrize("gains", [(1, 1, 0), (0, 0, 0), (1, 1.4, 1)])
def test_a_dead_or_wild_axis_fails(assess, truth, sensor, gains):
    assert failures(assess(Session(replace(truth, **{sensor: getattr(truth, sensor) * gains}))))


def test_a_position_in_which_the_unit_reads_wrong_fails():
    acceleration = TUMBLED.acceleration_g.copy()
    acceleration[2900:3200] *= 1.03
    assert "error in gravity" in failures(assess_many_positions(Session(replace(TUMBLED, acceleration_g=acceleration))))


def test_a_move_with_lost_readings_is_left_out():
    whole, torn = (assess_many_positions(Session(motion)) for motion in (TUMBLED, rows(TUMBLED, np.r_[:850, 900:7600])))
    assert figures(torn)["moves without loss"] == figures(whole)["moves without loss"] - 1
    assert not failures(torn)


def test_the_guide_names_what_is_missing_until_nothing_is():
    pieces = [rows(SIX_SIDES, slice(start, start + 100)) for start in range(0, len(SIX_SIDES.time_s), 100)]
    bench = ScriptedBench([], pieces)
    assert not failures(ImuProcedure(six_position=True).live(bench))
    assert "z down" in bench.hints[0]
    assert bench.hints[-1] == "Still wanted: a turn about z."


def test_a_table_of_counts_with_a_known_clock_gives_true_gains(tmp_path):
    table = np.column_stack([1010 * TUMBLED.time_s, 2048 * TUMBLED.acceleration_g + 9000, 16.4 * TUMBLED.rotation_dps])
    header = "Bench 2\nTime (ms);" + ";".join(f"{kind} {axis} [LSB]" for kind in ("Acc", "Gyro") for axis in "XYZ")
    np.savetxt(path := tmp_path / "counts.csv", table, "%.1f", ";", header=header, comments="")
    fit = ImuProcedure(clock_rate=1.01).from_files([Source("", path)])
    assert fit.correction.in_counts
    assert fit.correction.accelerometer.gains == pytest.approx([2048] * 3, rel=1e-3)
    assert fit.correction.gyroscope.gains == pytest.approx([16.4] * 3, rel=2e-3)

"""A client who enrolled on a flawed, uncalibrated unit is still known after its calibration, and on its successor."""

import math

import pytest
import tomlkit

import biostation
from benchmarks.calibration.planted import Unattended
from biostation.drivers import DRIVERS
from biostation.drivers.corrections import CalibrationStore
from biostation.edge.modalities import TRAITS
from biostation.edge.station.capture import capture
from biostation.simulators.flaws import USUAL_FLAWS
from biostation.workflows.calibrating import benches, calibrate_all
from biostation.workflows.devices import opened
from biostation.workflows.simulation.people import sample_for

OTHER_MOTION = {"accelerometer_bias_g": [-0.08, 0.06, -0.1], "accelerometer_gain": [0.95, 1.05, 0.96]}
OTHER_FLAWS = {
    "neo-pen": {"pressure_range": [0.2, 0.6]},
    "metawear-pen": {**OTHER_MOTION, "gyroscope_bias_dps": [-4, 3, 2], "gyroscope_gain": [0.94, 1.05, 1.04]},
    "mr100": OTHER_MOTION,
    "microphone": {"gain_db": 6},
    "colour-camera": {"lens_distortion": -0.2},
    "realsense": {"scale": 0.95, "offset_mm": 10},
    "gazepoint": {"offset_px": [-70, 50], "scale": 1.04},
    "palmsecure": {"vignetting": 0.45, "dead_pixels": 100},
}


def plug_in(home, driver, serial, flaws):
    simulator = {"serial": serial, "flaws": flaws, "speed": math.inf}
    (home / "station.toml").write_text(tomlkit.dumps({"devices": {"unit": {"driver": driver, "simulator": simulator}}}))


def captured(home, trait, *visits):
    """For each (person, attempt); and whether the stream was corrected."""
    samples = []
    with opened(home, "unit", "a test") as device:
        simulator = device.simulator
        for visit in visits:
            sample = sample_for(simulator.plays, trait.name, *visit)
            samples.append(
                capture(
                    device.driver,
                    trait,
                    on_ready=lambda s=sample: simulator.present(s),
                    finished=lambda: not simulator.playing,
                )
            )
            simulator.stop()
        return samples, device.driver.correction is not None


@pytest.mark.parametrize("driver", OTHER_FLAWS)
def test_templates_outlast_a_calibration_and_a_replacement(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(benches, "LONGEST_SIMULATED_REST_S", 0)  # no clock is skewed here
    trait = TRAITS[DRIVERS[driver].trait]
    plug_in(tmp_path, driver, "first", USUAL_FLAWS[driver])
    enrolment, _ = captured(tmp_path, trait, *((0, number) for number in range(trait.enrolment_samples)))

    def evidence_for_client_and_stranger(attempt):
        assert all(outcome.applied for outcome in calibrate_all(tmp_path, Unattended()))
        samples, corrected = captured(tmp_path, trait, (0, attempt), (1, attempt))
        assert corrected
        return [station.verify("ada", {trait.name: sample}).traits[0].evidence for sample in samples]

    with biostation.Station(tmp_path) as station:
        station.enrol("ada", {trait.name: enrolment}, id_checked=True, consent=True)
        client, stranger = evidence_for_client_and_stranger(20)
        assert client > 0 > stranger

        plug_in(tmp_path, driver, "second", OTHER_FLAWS[driver])
        assert captured(tmp_path, trait) == ([], False)
        client, stranger = evidence_for_client_and_stranger(21)
        assert client > 0 > stranger
    assert [each.version for each in CalibrationStore(tmp_path).everything()] == [1, 1]

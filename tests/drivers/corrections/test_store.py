import pickle

import numpy as np
import pytest

from biostation.core.clock import wall_time
from biostation.core.errors import InputError
from biostation.core.samples import DepthImage
from biostation.drivers.corrections import CalibrationStore, Check, Sensor, SensorCalibration, StoredCorrections
from biostation.drivers.corrections.frames import DepthCorrection

UNIT = Sensor("realsense", "A1")


def calibration(scale):
    check = Check(name="scale", value=scale, least=0.9, most=1.1, most_drift=0.01)
    correction = DepthCorrection(scale=scale, offset_mm=5)
    return SensorCalibration(
        kind="depth", made_at=wall_time(), source="live", method="plane", correction=correction, checks=[check]
    )


@pytest.fixture
def store(tmp_path):
    return CalibrationStore(tmp_path)


def test_only_its_own_unit_is_corrected(store):
    store.add(UNIT, calibration(1.05))
    corrections = pickle.loads(pickle.dumps(StoredCorrections(store.home, "realsense")))
    corrected = corrections("D435", "A1").apply(DepthImage(np.array([[0, 100]], np.float32)))
    assert corrected.depth_mm.ravel() == pytest.approx([0, 110])
    assert corrections("D435", "A2") is None
    assert corrections("D435", None) is None


def test_a_failed_calibration_is_kept_and_never_used(store):
    store.add(UNIT, calibration(1.02))
    assert store.add(UNIT, calibration(1.5)).version == 2
    assert store.current(UNIT, "depth").version == 1
    with pytest.raises(InputError, match="that passed"):
        store.roll_back(UNIT, "depth", 2)


def test_drift_is_measured_from_the_calibration_in_use(store):
    _, _, slight, large = (store.add(UNIT, calibration(scale)) for scale in (1.02, 1.5, 1.025, 1.06))
    assert (slight.compared_with, slight.drift[0].value, slight.drift[0].passed) == (1, pytest.approx(0.005), True)
    assert not large.drift[0].passed
    assert store.current(UNIT, "depth") == large


def test_rolling_back_retraces_what_was_in_use(store):
    for scale in (1.01, 1.02):
        store.add(UNIT, calibration(scale))
    assert store.roll_back(UNIT, "depth") == 1
    store.add(UNIT, calibration(1.03))
    assert [store.roll_back(UNIT, "depth") for _ in range(2)] == [1, None]
    assert store.in_use(UNIT) == []
    assert store.roll_back(UNIT, "depth", 3) == 3


def test_a_damaged_calibration_is_an_error_until_it_is_replaced(store):
    store.add(UNIT, calibration(1.02))
    next(store.home.rglob("0001.json")).write_text('{"format": 1, "ver')
    with pytest.raises(InputError, match="damaged"):
        StoredCorrections(store.home, "realsense")("D435", "A1")
    store.add(UNIT, calibration(1.03))
    assert store.current(UNIT, "depth").version == 2
    assert [each.version for each in store.everything()] == [2]


def test_any_serial_number_stays_inside_the_store_and_apart_from_others(store):
    serials = ["../../x", "..", "a/b", "a_b", "a:b", "*", "\0", "é" * 500]
    for serial in serials:
        assert store.add(Sensor("realsense", serial), calibration(1)).version == 1
    assert {each.sensor.serial for each in store.everything()} == set(serials)

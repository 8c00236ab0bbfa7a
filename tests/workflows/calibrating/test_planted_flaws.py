import pytest

from benchmarks.calibration.planted import PLANTS, errors


@pytest.mark.parametrize("plant", PLANTS, ids=lambda plant: plant.title.split(" (")[0])
def test_the_live_stream_is_within_tolerance_only_once_it_is_corrected(plant, tmp_path):
    raw, corrected = errors(plant, tmp_path)
    assert corrected <= plant.most < raw

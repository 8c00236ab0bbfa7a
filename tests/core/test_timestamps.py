import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from biostation.core.timestamps import repair_times


@pytest.mark.parametrize(
    ("stamps", "repaired"),
    [
        pytest.param([0, 10, 20, 500, 510], [0, 10, 20, 500, 510], id="a gap is kept"),
        pytest.param([0, 10, 10, 30, 40], [0, 10, 20, 30, 40], id="repeated"),
        pytest.param([0, 10, 20, 20, 500, 510], [0, 10, 20, 30, 500, 510], id="repeated before a gap"),
        pytest.param([0, 0, 0, 30, 30, 30, 60], [0, 10, 20, 30, 40, 50, 60], id="stamped in batches"),
        pytest.param([0, 10, 20, 5, 40, 50], [0, 10, 20, 30, 40, 50], id="one too early"),
        pytest.param([0, 10, 9999, 30, 40, 50, 60], [0, 10, 20, 30, 40, 50, 60], id="one too late"),
        pytest.param([100, 110, 120, 0, 10, 20], [100, 110, 120, 125, 130, 140], id="the clock restarts"),
    ],
)
def test_repairs(stamps, repaired):
    assert repair_times(np.array(stamps, dtype=float)) == pytest.approx(repaired)


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=40))
def test_any_stamps_come_out_strictly_increasing(stamps):
    assume((np.diff(stamps) > 0).any())
    repaired = repair_times(np.array(stamps, dtype=float))
    assert len(repaired) == len(stamps)
    assert (np.diff(repaired) > 0).all()

import numpy as np
import pytest

from biostation.edge.fusion.belief import mass_from
from biostation.edge.fusion.doubt import RegionOfDoubt


def test_mass_is_nine_tenths_at_each_edge_and_rises_with_the_score():
    region = RegionOfDoubt.fit(np.linspace(2, 10, 2001), np.linspace(0, 4, 2001))
    assert (region.low, region.centre, region.high) == pytest.approx((2, 10 / 3, 4), abs=0.05)
    masses = mass_from(region.log_odds([region.low, region.centre, region.high]))
    assert masses == pytest.approx(np.array([(0, 0.9, 0.1), (0, 0, 1), (0.9, 0, 0.1)]))
    assert (np.diff(region.log_odds(np.linspace(-5, 15, 200))) > 0).all()


def test_one_outlier_does_not_set_an_edge():
    assert RegionOfDoubt.fit(np.append(np.linspace(2, 10, 999), -1000), np.linspace(0, 4, 1000)).low > 1.9


def test_between_classes_that_do_not_overlap_the_gap_is_in_doubt():
    region = RegionOfDoubt.fit(np.linspace(6, 7, 50), np.linspace(1, 2, 50))
    assert (region.low, region.centre, region.high) == pytest.approx((2, 4, 6), abs=0.01)


def test_classes_that_only_touch_keep_a_finite_slope():
    region = RegionOfDoubt.fit(np.repeat([1.0, 2.0], 50), np.repeat([0.0, 1.0], 50))
    assert region.low < 1 < region.high

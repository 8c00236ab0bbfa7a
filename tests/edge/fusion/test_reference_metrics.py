"""Every expected value of metrics-reference, which come from bob.measure and PyEER."""

import numpy as np
import pytest
from pytest import approx

from biostation.calibration.evaluation.score_files import read_scores
from biostation.edge.fusion.curve import Curve, cllr, decidability
from biostation.edge.fusion.error_rates import equal_error
from biostation.edge.fusion.search_rates import Searches


@pytest.fixture
def sides(real_data):
    def read(name):
        (listing,) = read_scores(real_data / "metrics-reference" / f"{name}.csv")
        usable = listing[~np.isnan(listing.scores)]
        return usable.scores[usable.genuine], usable.scores[~usable.genuine]

    return read


def test_separable_scores(sides):
    curve, at_three = Curve.of(*sides("bob/linsep")), Curve.of(*sides("bob/linsep"), [3.0])
    assert (at_three.fmr[0], at_three.fnmr[0]) == (0, 0)
    assert curve.midway_threshold(curve.equal_error_place) == approx(3.2)
    assert curve.midway_threshold(curve.least_total_error_place) == approx(3.2)


def test_scores_with_many_ties(sides, real_data):
    genuine, impostor = sides("bob/nonsep")
    curve = Curve.of(genuine, impostor)
    assert (curve.area, curve.fnmr_at(0.01), curve.fnmr_at(0.1)) == approx((0.9326, 0.48, 0.12))
    assert (curve.convex_hull_equal_error, cllr(genuine, impostor)) == approx((0.116364, 3.61833), abs=5e-6)
    # For the least Cllr, Bob puts a genuine score above an equal impostor's, which no map of the scores could.
    assert Curve.of(np.nextafter(genuine, np.inf), impostor).least_cllr == approx(0.33736, abs=5e-6)
    expected = np.loadtxt(real_data / "metrics-reference/bob/nonsep-roc-expected.csv", delimiter=",", skiprows=1)
    ours = np.column_stack([curve.fmr, curve.fnmr])
    assert len(expected) == 100
    assert np.abs(expected[:, None] - ours).sum(axis=2).min(axis=1) == approx(0)


def test_cmc(real_data):
    (listing,) = read_scores(real_data / "metrics-reference/bob/cmc.csv")
    assert Searches.of(listing.scores, listing.genuine, listing.probes).cmc(5) == approx([0.76, 0.89, 0.96, 0.98, 1])


@pytest.mark.parametrize(
    ("number", "threshold", "rates"),
    [
        (1, -0.008025286, [31 / 495, 28 / 451, 27 / 479, 29 / 473]),
        (2, 0.01652567, [23 / 501, 20 / 446, 16 / 480, 33 / 471]),
    ],
)
def test_a_threshold_from_one_file_on_another(sides, number, threshold, rates):
    development = Curve.of(*sides(f"bob/dev-{number}"))
    found = development.midway_threshold(development.equal_error_place)
    curves = [Curve.of(*sides(f"bob/{name}-{number}"), [found]) for name in ("dev", "test")]
    assert found == approx(threshold, abs=5e-9)
    assert [rate[0] for curve in curves for rate in (curve.fmr, curve.fnmr)] == approx(rates)


@pytest.mark.parametrize(
    ("name", "closest", "expected"),
    [
        ("exp1", 0.08096, [0.080862, 0.080808, 0.080917, 0.128536, 0.284640, 0.319012, 0.965005, 2.059057]),
        ("exp2", 0.04447, [0.044190, 0.043935, 0.044444, 0.088889, 0.188889, 0.194444, 0.992590, 3.688020]),
        ("exp3", 0.11710, [0.114169, 0.110966, 0.117373, 0.162599, 0.211773, 0.276741, 0.908759, 1.602378]),
    ],
)
def test_pyeer(sides, name, closest, expected):
    scores = sides(f"pyeer/{name}")
    curve = Curve.of(*scores)
    bounds, points = curve.equal_error_bounds, map(curve.fnmr_nearest, (0.01, 0.001, 0))
    assert [np.mean(bounds), *bounds, *points, curve.area, decidability(*scores)] == approx(expected, abs=6e-7)
    assert equal_error(*scores).rate == approx(closest, abs=6e-6)

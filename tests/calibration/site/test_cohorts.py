import numpy as np
import pytest

from biostation.calibration.site.cohorts import Cohort, calibration_of
from biostation.edge.fusion.calibration import Calibration
from tests.gaussian_scores import gaussian_calibration


def cohort(people, strangers_mean):
    random = np.random.default_rng(0)
    trials = [(a, b, random.normal(6 if a == b else strangers_mean)) for a in range(people) for b in range(a, people)]
    return Cohort(model_id="signature-dtw.1.0123456789ab", device_model="pen", trials=tuple(trials))


@pytest.mark.parametrize("people", [22, 30, 60])  # fewer, as many and more pairs than the forgers'
@pytest.mark.parametrize("strangers_mean", [-3, 2])
def test_a_sites_signature_tail_is_the_worse_of_its_strangers_and_the_forgers(people, strangers_mean):
    forged, site = gaussian_calibration(people=30), [cohort(people, strangers_mean)]
    stored = Calibration.model_validate_json(calibration_of(site, forged).model_dump_json())
    for part in (forged, calibration_of(site, None)):
        assert stored.lowest_fmr >= part.lowest_fmr
        assert (stored.tail_scores >= np.interp(stored.tail_shares, part.tail_shares, part.tail_scores)).all()

import itertools
import math

import numpy as np
import pytest

from biostation.core.settings.fusion import FusionRule, FusionSettings
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.evidence import Panel, Witness
from tests.gaussian_scores import gaussian_calibration

METHODS = [FusionSettings(rule=rule, probability=p) for rule in FusionRule for p in ("pignistic", "relative")]
every_method = pytest.mark.parametrize("settings", METHODS, ids=lambda s: f"{s.rule}-{s.probability}")


def panel_of(sources, settings=METHODS[0]):
    witnesses = (
        Witness(source, gaussian_calibration(2 + index / 2, seed=index)) for index, source in enumerate(sources)
    )
    return Panel(tuple(witnesses), settings)


@every_method
@pytest.mark.parametrize(("sources", "target"), [("ab", 1e-3), ("abc", 1e-3), ("abc", 1e-4)])
def test_fresh_impostors_pass_at_about_the_target_rate(settings, sources, target):
    panel = panel_of(sources, settings)
    threshold = panel.weigh([0] * len(sources), [1] * len(sources), target).threshold
    fused = panel.fuse(np.random.default_rng(9).normal(size=(len(sources), 500_000)))
    assert target / 20 < np.mean(fused > threshold) <= 1.2 * target


def test_two_witnesses_of_one_source_count_once():
    calibration = gaussian_calibration()
    alone = Panel((Witness("face", calibration),), METHODS[0])
    twice = Panel(alone.witnesses * 2, METHODS[0])
    once, again = alone.weigh([3], [1], 0.01), twice.weigh([3, 3], [1, 1], 0.01)
    assert (again.fused, again.threshold, again.sources_in_favour) == (once.fused, once.threshold, 1)
    assert twice.lowest_fmr == alone.lowest_fmr


@every_method
def test_order_does_not_matter(settings):
    heard = list(zip(panel_of("abc").witnesses, [2.5, 0.3, 3.1], [1, 0.5, 0.8], strict=True))
    weighings = []
    for order in itertools.permutations(heard):
        witnesses, scores, qualities = zip(*order, strict=True)
        weighing = Panel(witnesses, settings).weigh(scores, qualities, 1e-3)
        weighings.append((weighing.fused, weighing.threshold, weighing.conflict))
    assert np.ptp(weighings, axis=0) == pytest.approx(0, abs=1e-12)


@every_method
def test_spoiling_a_sample_never_helps(settings):
    panel, scores = panel_of("abc", settings), [4, 4, -1]
    clean = panel.weigh(scores, [1, 1, 1], 1e-3).fused
    assert panel.weigh(scores, [1, 1, 0.1], 1e-3).fused <= clean
    assert panel.weigh(scores, [0.1, 1, 1], 1e-3).fused < clean


@every_method
def test_evidence_is_capped_at_what_the_calibration_supports(settings):
    panel = panel_of("a", settings)
    assert panel.weigh([1e30], [1], 0.01).each[0] == pytest.approx(-math.log(panel.lowest_fmr), abs=0.01)


@every_method
def test_a_target_below_the_calibrations_is_not_supported(settings):
    assert panel_of("a", settings).supports(0.01)
    assert not panel_of("a", settings).supports(1e-4)
    assert panel_of("ab", settings).supports(1e-4)


@pytest.mark.parametrize(("score", "quality"), [(math.nan, 1), (math.inf, 1), (1, math.nan), (1, 2)])
def test_non_finite_input_is_refused(score, quality):
    with pytest.raises(ValueError, match="finite"):
        panel_of("a").weigh([score], [quality], 0.01)


@every_method
def test_a_yes_no_unit_weighs_what_its_error_rates_say(settings):
    panel = Panel((Witness("vein", Calibration.from_error_rates("unit", "unit", fmr=1e-4, fnmr=0.02)),), settings)
    yes, no = (panel.weigh([score], [1], 1e-3) for score in (1, 0))
    assert (yes.each[0], no.each[0]) == pytest.approx((math.log(0.98 / 1e-4), math.log(0.02 / 0.9999)))
    assert yes.fused > yes.threshold > no.fused
    assert not panel.supports(1e-5)

import numpy as np
import pytest

from biostation.core.errors import SpoofSuspected
from biostation.edge.modalities.face3d.surface_matcher import SurfaceMatcher
from biostation.simulators.people.face3d import face3d, flat_picture

MATCHER = SurfaceMatcher.shipped()


def test_a_frame_is_repeatable_and_unlike_the_next():
    frames = [face3d(3, attempt).depth_mm for attempt in (0, 0, 1)]
    assert frames[0].shape == (480, 640)
    assert [np.array_equal(frames[0], other) for other in frames[1:]] == [True, False]


def test_synthetic_heads_score_as_real_ones_do():
    """Real captures part at about -0.2, and genuine ones reach 0.5."""
    features = [[MATCHER.extract(face3d(person, attempt)) for person in range(10)] for attempt in range(5)]
    templates = [MATCHER.enrol([first]) for first in features[0]]
    scores = np.array([[MATCHER.compare(templates, probe) for probe in probes] for probes in features[1:]])
    genuine = np.eye(10, dtype=bool)
    assert 0 < scores[:, genuine].min() < scores[:, genuine].max() < 0.65
    assert scores[:, ~genuine].max() < -0.1
    assert np.mean(scores[:, ~genuine] > -0.2) < 0.05
    assert all(one.quality == 1 for attempt in features for one in attempt)


@pytest.mark.parametrize("attempt", range(5))
def test_the_flat_picture_is_refused(attempt):
    with pytest.raises(SpoofSuspected):
        MATCHER.extract(flat_picture(attempt))

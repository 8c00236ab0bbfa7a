import numpy as np
import pytest

from biostation.core.samples import Audio, Motion
from biostation.drivers import Chunk
from biostation.workflows.recording.overview import paced_s, rate_shown

TIME_S = np.arange(100) / 100


@pytest.mark.parametrize("sample", [Motion(7 + TIME_S, np.zeros((100, 3))), Audio(np.zeros(100, np.float32), 100)])
@pytest.mark.parametrize(("on_the_station", "drawn"), [(1e-5, 1), (0.999, 0.999), (2, 2)])
def test_only_what_was_played_fast_is_drawn_at_its_own_pace(sample, on_the_station, drawn):
    np.testing.assert_allclose(paced_s(Chunk(sample, 50 + on_the_station * TIME_S)), 50 + drawn * TIME_S)


def test_a_rate_is_shown_plainly_unless_it_is_only_the_computers():
    cases = [
        ("mr100", 199.96, 100),
        ("mr100", 1e7, 100),
        ("neo-pen", 1e7, None),
        (None, 16e3, None),
        ("r503", None, None),
    ]
    shown = [rate_shown({"driver": driver, "rate_hz": rate, "usual_rate_hz": usual}) for driver, rate, usual in cases]
    assert shown == ["200.0", "sped up", "sped up", "16000.0", "-"]

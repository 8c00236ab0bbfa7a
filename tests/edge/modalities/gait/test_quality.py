import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.samples import Motion
from biostation.edge.modalities.gait import TRAIT
from biostation.edge.modalities.gait.quality import find_walk
from biostation.simulators.people.gait import gait
from tests.edge.modalities.gait.motions import TIME_S, at_rest, joined, part, sine, upright

WALK = gait(0, 0)
UNUSABLE = {
    "empty": (part(WALK, slice(0)), "too short"),
    "one reading": (part(WALK, slice(1)), "too short"),
    "three steps": (joined(part(WALK, slice(170)), at_rest(WALK, 5)), "too few"),
    "a day": (Motion(TIME_S * 6000, WALK.acceleration_g), "longer than"),
    "10 Hz": (part(WALK, slice(None, None, 10)), "readings a second"),
    "NaN": (upright(np.where(TIME_S[:, None] == 5, np.nan, 0)), "impossible"),
    "huge": (Motion(TIME_S, WALK.acceleration_g * 1e200), "impossible"),
    "wrong scale": (Motion(TIME_S, WALK.acceleration_g * 2), "gravity"),
    "zeros": (Motion(TIME_S, np.zeros((len(TIME_S), 3))), "hardly moved"),
    "constant": (upright(np.zeros((len(TIME_S), 3))), "hardly moved"),
    "standing": (at_rest(WALK, 15), "hardly moved"),
    "noise": (at_rest(WALK, 120, noise_g=0.5), "too few"),
    "sine": (upright(sine(1.8, [0, 0, 0.3])), "not a walk"),
    "circling": (upright(sine(1.8, [0.3, 0, 0.3], [1.5, 0, 0])), "not a walk"),
    "pumping": (upright(sine(2, [0.1, 0, 0.4]) + sine(4, [0.05, 0, 0.2])), "not a walk"),
    "shaking": (upright(sine(5, [0.5, 0.3, 0.8], [0, 1, 2]) + sine(10, [0.3, 0.4, 0.2])), "not a walk|too few"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", UNUSABLE)
def test_what_is_no_walk_gets_a_hint(name):
    motion, cause = UNUSABLE[name]
    with pytest.raises(TryAgain, match=cause):
        find_walk(motion)


def test_a_short_walk_counts_for_less_and_says_why():
    full, short = (find_walk(walk).features({}) for walk in (WALK, part(WALK, slice(650))))
    assert (full.quality, full.hint) == (1, None)
    assert 0.4 < short.quality < 0.8
    assert "thirty steps" in short.hint


@pytest.mark.parametrize("posture", ["standing", "sitting", "lying"])
def test_real_people_at_rest_get_a_hint(real_data, posture):
    paths = list(real_data.glob(f"gait-hapt/*/other/*-{posture}.csv"))
    assert paths
    for path in paths:
        with pytest.raises(TryAgain):
            find_walk(TRAIT.read_file(path))


def test_real_walks_have_full_quality(real_data):
    walks = [TRAIT.read_file(path) for path in real_data.glob("gait-*/s0*/session*.csv")]
    assert {find_walk(walk).features({}).quality for walk in walks if np.ptp(walk.time_s) > 10} == {1}

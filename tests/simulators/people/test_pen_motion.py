import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from biostation.simulators.people.pen_motion import pen_motion
from biostation.simulators.people.signature import signature

TRACE = signature(0, 0)


@pytest.mark.parametrize("end", [slice(15), slice(-15, None)])
def test_it_begins_and_ends_at_rest_under_gravity(end):
    motion = pen_motion(TRACE, 0)
    np.testing.assert_allclose(np.linalg.norm(motion.acceleration_g[end], axis=1), 1, atol=0.07)
    assert motion.rotation_dps[end].std(axis=0).max() < 0.5
    assert motion.rotation_dps.std() > 20


def test_the_gyroscope_explains_how_gravity_moved():
    motion = pen_motion(TRACE, 1)
    gravity = motion.acceleration_g[:15].mean(axis=0)
    for turn in (motion.rotation_dps - motion.rotation_dps[:15].mean(axis=0)) / 100:
        gravity = Rotation.from_rotvec(turn, degrees=True).apply(gravity, inverse=True)
    np.testing.assert_allclose(gravity, motion.acceleration_g[-15:].mean(axis=0), atol=0.015)


def test_the_seed_picks_the_grip():
    first, again, other = (pen_motion(TRACE, seed).acceleration_g for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert np.abs(first[0] - other[0]).max() > 0.1

import math
import time
from dataclasses import replace

import numpy as np
import pytest

from biostation.core.errors import DeviceError, InputError
from biostation.drivers import make_driver
from biostation.simulators import SIMULATORS
from tests.drivers.cases.neo_pen import loops
from tests.drivers.contract import play, read_until
from tests.drivers.motions import check_swinging, swinging


def test_a_paced_replay_is_whole_and_never_early():
    with SIMULATORS["mr100"](speed=20) as simulator, make_driver("mr100", simulator.settings) as driver:
        began_s = time.monotonic()
        check_swinging(None, [chunk.sample for chunk in play(simulator, driver, swinging())], rotation=False)
        assert time.monotonic() - began_s > 7.9 / 20


def test_rest_is_one_g_in_real_time_at_any_speed():
    began_s = time.monotonic()
    with SIMULATORS["mr100"](speed=math.inf) as simulator, make_driver("mr100", simulator.settings) as driver:
        chunks = read_until(driver, lambda chunks: sum(map(len, chunks)) >= 20)
    assert time.monotonic() - began_s > 0.19
    np.testing.assert_allclose(np.linalg.norm(chunks[-1].sample.acceleration_g, axis=1), 1, atol=0.02)


def test_an_unplug_ends_a_replay_that_nobody_reads():
    with SIMULATORS["mr100"](speed=math.inf) as simulator:
        for _ in range(20):
            simulator.present(swinging())
        assert not simulator.wait(0.1) and simulator.playing
    assert not simulator.playing
    with pytest.raises(DeviceError, match="unplugged"):
        simulator.present(swinging())


@pytest.mark.parametrize(
    ("name", "recording", "complaint"),
    [
        ("mr100", loops(), "plays Motion, not PenTrace"),
        ("mr100", replace(swinging(), acceleration_g=swinging().acceleration_g * np.nan), "not finite"),
        ("neo-pen", replace(loops(), position=loops().position * np.nan), "not finite"),
        ("metawear-pen", replace(swinging(), rotation_dps=None), "no rotation"),
    ],
)
def test_a_recording_that_cannot_be_played_is_refused_at_once(name, recording, complaint):
    with SIMULATORS[name]() as simulator, pytest.raises(InputError, match=complaint):
        simulator.present(recording)


@pytest.mark.parametrize("speed", [0, -1, math.nan])
def test_speed_is_positive(speed):
    with pytest.raises(InputError, match="speed"):
        SIMULATORS["mr100"](speed)

import math
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Image
from biostation.drivers import make_driver
from biostation.drivers.r503.packets import SIZES_PX, Command, Status
from biostation.simulators.r503 import R503Simulator
from tests.drivers.cases.r503 import check, speckles
from tests.drivers.contract import PATIENCE_S, play


@contextmanager
def reader(**options):
    with R503Simulator(math.inf, **options) as simulator, make_driver("r503", simulator.settings) as driver:
        yield simulator, driver


def samples_of(simulator, driver, image):
    return [chunk.sample for chunk in play(simulator, driver, image)]


def on_upload(simulator, action):
    obey = simulator._obey

    def watched(command, arguments):
        if command == Command.SEND_IMAGE:
            action()
        return obey(command, arguments)

    simulator._obey = watched


@pytest.mark.parametrize("size", SIZES_PX)
def test_both_sizes(size):
    with reader(size=size) as (simulator, driver):
        check(speckles(*size), samples_of(simulator, driver, speckles(*size)))


def test_the_simulator_crops_round_the_print_without_scaling():
    page = np.full((480, 640, 3), 255, np.uint8)
    page[300:400, 60:160] = np.tile([0, 0, 255, 255], 25)[:, None]
    with reader() as (simulator, driver):
        (image,) = samples_of(simulator, driver, Image(page))
    ink = np.argwhere(image.pixels == 0)
    assert len(ink) == 5000
    np.testing.assert_allclose(ink.mean(axis=0), 96, atol=3)


@pytest.mark.parametrize("after", [20, 144], ids=["in the middle", "the last packet"])
def test_a_damaged_upload_is_asked_for_again(after):
    with reader() as (simulator, driver):
        drops = iter([1, 0])
        on_upload(simulator, lambda: simulator.drop_packets(next(drops), after))
        check(speckles(), samples_of(simulator, driver, speckles()))
        assert next(drops, None) is None


def test_uploads_that_stay_damaged_are_a_fault():
    with reader() as (simulator, driver), pytest.raises(DeviceError, match="damaged"):
        on_upload(simulator, lambda: simulator.drop_packets(1, after=20))
        play(simulator, driver, speckles())


def test_a_finger_that_stays_gives_one_picture():
    with reader() as (simulator, driver):
        obey, stays = simulator._obey, [Status.OK, Status.IMAGING_FAILED, Status.OK]
        simulator._obey = lambda command, arguments: (
            stays.pop() if command == Command.TAKE_IMAGE and simulator._taken and stays else obey(command, arguments)
        )
        assert len(samples_of(simulator, driver, speckles())) == 1 and not stays


def test_an_upload_that_began_before_a_capture_does_not_reach_it(monkeypatch):
    monkeypatch.setattr("biostation.drivers.r503.driver.ANSWER_DEADLINE_S", PATIENCE_S)
    began, go_on = threading.Event(), threading.Event()
    with reader() as (simulator, driver):
        on_upload(simulator, lambda: (began.set(), go_on.wait(PATIENCE_S)))
        simulator.present(speckles())
        assert began.wait(PATIENCE_S)
        driver.drop_stale()
        go_on.set()
        assert simulator.wait() and driver.read(0) is None


def test_a_wrong_password_is_forbidden():
    with R503Simulator() as simulator, pytest.raises(DeviceError) as raised:
        make_driver("r503", {**simulator.settings, "password": 1}).open()
    assert raised.value.fault is Fault.FORBIDDEN

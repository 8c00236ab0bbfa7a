import math
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from biostation.core.errors import DeviceError, TryAgain
from biostation.drivers import make_driver
from biostation.edge.station.capture import capture
from biostation.simulators import SIMULATORS
from tests.drivers.cases import metawear_pen, microphone, mr100, neo_pen
from tests.drivers.contract import joined
from tests.drivers.motions import is_moving, swinging

CASES = {"neo-pen": neo_pen.CASE, "metawear-pen": metawear_pen.CASE, "microphone": microphone.CASE, "mr100": mr100.CASE}


class KeepAll:
    def __init__(self, complete):
        self.pieces, self.complete = [], complete

    def feed(self, piece):
        self.pieces.append(piece)
        return self.complete(self.pieces)

    def sample(self):
        if not self.pieces:
            raise TryAgain("Nothing began", "Begin.")
        return joined(self.pieces)


def trait(complete=lambda _: False, deadline_s=600):
    return SimpleNamespace(endpointer=lambda: KeepAll(complete), deadline_s=deadline_s)


@contextmanager
def device(name):
    with SIMULATORS[name](speed=math.inf) as simulator, make_driver(name, simulator.settings) as driver:
        yield simulator, driver


def replay(simulator, driver, recording):
    return capture(
        driver, trait(), on_ready=lambda: simulator.present(recording), finished=lambda: not simulator.playing
    )


@pytest.mark.parametrize("name", CASES)
def test_fast_replays_are_whole_and_hold_nothing_of_the_client_before(name):
    case = CASES[name]
    with device(name) as (simulator, driver):
        for _ in range(5):
            case.check(case.recording(), [replay(simulator, driver, case.recording())])
            simulator.present(case.recording())  # and nobody reads it
            assert simulator.wait()


def test_the_endpointer_ends_a_capture():
    with device("mr100") as (simulator, driver):
        began = trait(lambda pieces: is_moving(pieces[-1]))
        assert is_moving(capture(driver, began, on_ready=lambda: simulator.present(swinging())))


def test_a_pen_that_has_written_and_is_quiet_ends_a_capture(monkeypatch):
    monkeypatch.setattr("biostation.edge.station.capture.QUIET_S", 0.05)
    with device("neo-pen") as (simulator, driver):
        trace = capture(driver, trait(), on_ready=lambda: (simulator.present(neo_pen.loops()), simulator.wait()))
    neo_pen.check(neo_pen.loops(), [trace])


def test_an_idle_pen_is_no_fault_and_the_deadline_ends_the_wait():
    with device("neo-pen") as (_, driver), pytest.raises(TryAgain, match="Nothing began"):
        capture(driver, trait(deadline_s=0.05))


def test_a_little_loss_passes_and_much_is_refused():
    with device("neo-pen") as (simulator, driver):
        simulator.drop_packets(5, after=20)
        assert len(replay(simulator, driver, neo_pen.loops()).time_s) == 325
        simulator.drop_packets(33, after=20)
        with pytest.raises(TryAgain, match="10% of the readings"):
            replay(simulator, driver, neo_pen.loops())
        assert len(replay(simulator, driver, neo_pen.loops()).time_s) == 330


def test_an_unplug_is_a_fault_and_not_a_short_sample():
    with device("mr100") as (simulator, driver), pytest.raises(DeviceError):
        capture(driver, trait(), on_ready=simulator.unplug)

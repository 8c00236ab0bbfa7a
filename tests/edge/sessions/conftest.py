import itertools
import threading

import pytest

from tests.running_station import running_station, wait_for

_names = (f"client {number}" for number in itertools.count())


@pytest.fixture(scope="module")
def shared_station():
    with running_station(["neo-pen", "mr100", "r503", "palmsecure"]) as station:
        yield station


@pytest.fixture
def station(shared_station):
    yield shared_station
    for device in shared_station.rig.drivers:
        shared_station.rig.restore(device)
    wait_for(lambda: all(health.state == "ready" for health in shared_station.reception.devices()))


@pytest.fixture
def client(station):
    """Synthetic person 1, newly enrolled with every trait."""
    name = next(_names)
    assert station.enrol(name).outcome == "enrolled"
    return name


class Dawdler:
    """Gives `prompt_answers` samples, and then stands there until they are told to go on."""

    def __init__(self, person):
        self.prompt_answers = 0
        self.waiting, self._go_on = threading.Event(), threading.Event()
        self._ask, self._finished, self._unanswered = person.ask, person.finished, set()

    def go_on(self):
        self._go_on.set()

    def ask(self, request):
        self.prompt_answers -= 1
        if self.prompt_answers < 0 and not self._go_on.is_set():
            self._unanswered.add(request.device)
            self.waiting.set()
        else:
            self._ask(request)

    def finished(self, request):
        if request.device not in self._unanswered:
            return self._finished(request)
        if self._go_on.is_set():
            self._unanswered.remove(request.device)
            self._ask(request)
        return False


@pytest.fixture
def dawdling(monkeypatch):
    def dawdle_at(station):
        dawdler = Dawdler(station.person)
        monkeypatch.setattr(station.person, "ask", dawdler.ask)
        monkeypatch.setattr(station.person, "finished", dawdler.finished)
        return dawdler

    return dawdle_at

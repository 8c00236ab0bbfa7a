import subprocess
import sys
import threading
from contextlib import ExitStack
from functools import partial

import pytest

from biostation.core.errors import DeviceError, InputError
from biostation.edge.station import loans
from biostation.edge.station.desk_lock import desk_held
from biostation.edge.station.lender import Lender
from biostation.edge.station.loans import LoanBook, borrowed
from biostation.edge.station.supervision import SupervisedDesk
from biostation.workflows.chores import Chore, doing
from biostation.workflows.devices import setup_of
from tests.running_station import wait_for

HIP = '[devices.hip]\ndriver = "mr100"\nlabel = "{}"\n[devices.hip.simulator]\n'
OTHER = '[devices.other]\ndriver = "mr100"\n[devices.other.simulator]\n'


class Lending:
    """As much of a service as lends."""

    def __init__(self, home, resources):
        self.desk = SupervisedDesk({name: setup_of(home, name) for name in ("hip", "other")})
        self.in_session, self.refusals = False, 0
        lender = Lender(home, self.desk, partial(setup_of, home))
        resources.enter_context(desk_held(home, "the service"))
        lender.settle()
        resources.enter_context(self.desk)
        resources.enter_context(doing([Chore("lending", 0.02, partial(lender.round, self._if_free))]))

    def _if_free(self, chore):
        if self.in_session:
            self.refusals += 1
        else:
            chore()

    def state(self, device="hip"):
        return self.desk.health()[device].state

    def becomes(self, state, device="hip"):
        wait_for(lambda: self.state(device) == state)


@pytest.fixture
def home(tmp_path):
    (tmp_path / "station.toml").write_text(HIP.format("old") + OTHER)
    return tmp_path


@pytest.fixture
def start(home):
    with ExitStack() as resources:
        yield lambda: Lending(home, resources)


def test_a_device_is_closed_while_the_others_work_and_comes_back_with_its_new_settings(home, start):
    service = start()
    service.becomes("ready")
    service.becomes("ready", "other")
    with borrowed(home, "hip", "a rebinding"):
        assert (service.state(), service.state("other")) == ("lent", "ready")
        with pytest.raises(DeviceError, match="lent to a rebinding"):
            service.desk.open("hip")
        (home / "station.toml").write_text(HIP.format("new") + OTHER)
    service.becomes("ready")
    assert service.desk.open("hip").serial_number == "simulated-new"
    assert service.desk.health()["other"].restarts == 0


def test_settings_that_have_become_unusable_keep_the_device_closed(home, start):
    service = start()
    with borrowed(home, "hip", "a rebinding"):
        (home / "station.toml").write_text(OTHER)
    service.becomes("faulty")
    assert "hip" in service.desk.health()["hip"].cause


def test_nothing_is_lent_during_a_session(home, start, monkeypatch):
    service = start()
    service.becomes("ready")
    service.in_session = True
    monkeypatch.setattr(loans, "LONGEST_WAIT_S", 0.5)
    while not service.refusals:
        with pytest.raises(DeviceError, match="in use by the service"), borrowed(home, "hip", "a test"):
            pytest.fail("it was lent")
    assert service.state() == "ready"


def test_it_is_taken_back_at_the_expiry(home, start):
    service, told = start(), threading.Event()
    with borrowed(home, "hip", "a test", for_s=0.1, on_expiry=told.set) as loan:
        service.becomes("ready")
        wait_for(told.is_set)
        with pytest.raises(DeviceError, match="expired"):
            loan.check()


def test_a_service_that_starts_during_a_loan_waits_until_the_borrower_dies(home, start):
    script = (
        "import pathlib, sys; from biostation.edge.station.loans import borrowed\n"
        "with borrowed(pathlib.Path(sys.argv[1]), 'hip', 'a test'): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script, home], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        service = start()
        service.becomes("ready", "other")
        assert service.state() == "lent"
        other.kill()
    service.becomes("ready")


def test_a_second_borrower_is_told_of_the_first(tmp_path):
    with borrowed(tmp_path, "../hip", "anna"):
        with pytest.raises(DeviceError, match="lent to anna"), borrowed(tmp_path, "../hip", "ben"):
            pass
        assert list(LoanBook(tmp_path).current()) == ["../hip"]
    assert not LoanBook(tmp_path).current()


@pytest.mark.parametrize("for_s", [0, float("nan"), float("inf")])
def test_every_loan_has_an_expiry(tmp_path, for_s):
    with pytest.raises(InputError, match="cannot be borrowed"), borrowed(tmp_path, "hip", "anna", for_s=for_s):
        pass

from types import SimpleNamespace

import pytest

from biostation.edge.console import sign_ins as module
from biostation.edge.console.problems import Rejection
from biostation.edge.console.sign_ins import SignIns
from biostation.edge.sessions import accounts
from biostation.edge.sessions.messages import Refused
from tests.edge.console.serving import PASSWORD

HERE = "127.0.0.1"


@pytest.fixture
def clock():
    return SimpleNamespace(now_s=0)


@pytest.fixture
def sign_ins(reception, clock, monkeypatch):
    monkeypatch.setattr(accounts, "_hashed", lambda password, salt: f"{salt}:{password}")  # the real one is slow
    for name in ("maria", "omar"):
        reception.accounts.add_operator(name, "teller", PASSWORD)
    return SignIns(reception.accounts, 900, lambda: clock.now_s)


def test_only_activity_puts_off_the_time_out(sign_ins, clock):
    token = sign_ins.begin("maria", PASSWORD, HERE)
    for clock.now_s, active in ((800, True), (1600, False)):
        assert sign_ins.caller(token, active=active).name == "maria"
    clock.now_s = 1700
    with pytest.raises(Refused):
        sign_ins.caller(token, active=True)


def test_even_a_busy_sign_in_ends(sign_ins, clock):
    token = sign_ins.begin("maria", PASSWORD, HERE)
    with pytest.raises(Refused):
        for clock.now_s in range(0, 2 * module.LONGEST_SIGN_IN_S, 600):
            sign_ins.caller(token, active=True)
    assert clock.now_s == module.LONGEST_SIGN_IN_S


def test_a_revocation_holds_even_if_the_name_is_given_out_again(sign_ins, reception):
    token = sign_ins.begin("maria", PASSWORD, HERE)
    reception.accounts.revoke("maria")
    reception.accounts.add_operator("maria", "teller", PASSWORD)
    with pytest.raises(Refused):
        sign_ins.caller(token, active=False)


def guess(sign_ins, names):
    for name in names:
        with pytest.raises(Refused):
            sign_ins.begin(name, "wrong", HERE)


def test_guessing_blocks_that_name_for_a_while(sign_ins, clock):
    guess(sign_ins, ["maria"] * module.MOST_GUESSES_AT_A_NAME)
    assert sign_ins.begin("omar", PASSWORD, HERE)
    with pytest.raises(Rejection):
        sign_ins.begin("maria", PASSWORD, HERE)
    clock.now_s = module.GUESSES_COUNT_FOR_S
    assert all(sign_ins.begin("maria", PASSWORD, HERE) for _ in range(10))


def test_guessing_at_many_names_blocks_the_address(sign_ins):
    guess(sign_ins, map(str, range(module.MOST_GUESSES_FROM_AN_ADDRESS)))
    with pytest.raises(Rejection):
        sign_ins.begin("maria", PASSWORD, HERE)
    assert sign_ins.begin("maria", PASSWORD, "::1")

"""The operators who are signed in. Nothing is stored, so a restart signs everyone out."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from biostation.edge.console.problems import Rejection
from biostation.edge.sessions.accounts import Account, Accounts
from biostation.edge.sessions.messages import Caller, Code, Refused

GUESSES_COUNT_FOR_S = 300
MOST_GUESSES_AT_A_NAME = 5
MOST_GUESSES_FROM_AN_ADDRESS = 25
LONGEST_SIGN_IN_S = 12 * 3600


@dataclass
class _SignIn:
    account: Account
    began_s: float
    active_s: float


@dataclass(frozen=True)
class _Guess:
    name: str
    address: str
    at_s: float


class SignIns:
    def __init__(self, accounts: Accounts, idle_timeout_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._accounts, self._idle_timeout_s, self._clock = accounts, idle_timeout_s, clock
        self._lock = threading.Lock()
        self._hashing = threading.Lock()  # one password at a time leaves the other cores to the session
        self._by_token: dict[str, _SignIn] = {}
        self._guesses: list[_Guess] = []

    def begin(self, name: str, password: str, address: str) -> str:
        """The token of a new sign-in."""
        self._count_guess(name, address)
        with self._hashing:
            account = self._accounts.authenticate(name, password, "operator")
        token = secrets.token_urlsafe()
        with self._lock:
            self._guesses = [each for each in self._guesses if (each.name, each.address) != (name, address)]
            self._by_token = {token: each for token, each in self._by_token.items() if self._current(each)}
            self._by_token[token] = _SignIn(account, self._clock(), self._clock())
        return token

    def caller(self, token: str, *, active: bool) -> Caller:
        """`active` is false for what a screen asks by itself, which must not keep it signed in."""
        sign_in = self._by_token.get(token)
        # The whole account is compared, since a revoked name can be given out again.
        if not (sign_in and self._current(sign_in) and self._accounts.find(sign_in.account.name) == sign_in.account):
            raise Refused(Code.UNAUTHENTICATED, "You are not signed in", "Sign in.")
        if active:
            sign_in.active_s = self._clock()
        return sign_in.account.caller("screen")

    def end(self, token: str) -> None:
        with self._lock:
            self._by_token.pop(token, None)

    def _current(self, sign_in: _SignIn) -> bool:
        return self._clock() < min(sign_in.active_s + self._idle_timeout_s, sign_in.began_s + LONGEST_SIGN_IN_S)

    def _count_guess(self, name: str, address: str) -> None:
        """It counts as wrong until it proves right, so that guesses made at once cannot slip past the limit."""
        guess = _Guess(name, address, self._clock())
        with self._lock:
            self._guesses = [each for each in self._guesses if guess.at_s - each.at_s < GUESSES_COUNT_FOR_S]
            if (
                sum(each.name == name for each in self._guesses) >= MOST_GUESSES_AT_A_NAME
                or sum(each.address == address for each in self._guesses) >= MOST_GUESSES_FROM_AN_ADDRESS
            ):
                remedy = f"Try again in {GUESSES_COUNT_FOR_S // 60} minutes."
                raise Rejection(HTTPStatus.TOO_MANY_REQUESTS, Code.UNAUTHENTICATED, "Too many wrong passwords", remedy)
            self._guesses.append(guess)

"""The service's side of a loan."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from biostation.drivers.hosting.setup import Setup
from biostation.edge.station.loans import Loan, LoanBook
from biostation.edge.station.supervision import SupervisedDesk

ROUND_EVERY_S = 0.25


class Lender:
    """`setup_of` reads a device's settings afresh. Call `settle` before the desk starts, so it opens no lent device."""

    def __init__(self, home: Path, desk: SupervisedDesk, setup_of: Callable[[str], Setup]) -> None:
        self._book, self._desk, self._setup_of = LoanBook(home), desk, setup_of
        self._granted: dict[str, Loan] = {}

    def round(self, if_free: Callable[[Callable[[], None]], None]) -> None:
        """No device leaves or joins a session that runs."""
        if self._book.current() != self._granted:
            if_free(self.settle)

    def settle(self) -> None:
        loans = self._book.current()
        for device in self._granted.keys() - loans.keys():
            del self._granted[device]
            if device in self._desk.drivers:
                self._desk.take_back(device, partial(self._setup_of, device))
        for device, loan in loans.items():
            if device in self._desk.drivers:
                self._desk.lend(device, loan.borrower)
            self._granted[device] = loan
            self._book.grant(loan)

"""One device is borrowed from the running service, which serves on with the others.

The borrower holds a lock in the home and writes its terms beside it. The system frees that lock when the borrower
dies. The service lets go of the device, and says so with a file that is named after the loan.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from filelock import FileLock, Timeout
from pydantic import ValidationError

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.storage import leave_to_service, make_folder, write_atomically
from biostation.core.validation import Strict
from biostation.edge.station.desk_lock import PROBE_S, desk_holder

LOANS_NAME = "loans"
USUAL_LOAN_S = 1800.0
LONGEST_LOAN_S = 86_400.0
LONGEST_WAIT_S = 200.0  # a verification may take 180 s
GRANT_CHECK_S = 0.05


class Loan(Strict):
    format: Literal[1] = 1
    device: str
    borrower: str
    token: str
    due_s: float  # by time.monotonic(), which all processes share; no loan outlives a boot

    @property
    def remaining_s(self) -> float:
        return max(0.0, self.due_s - time.monotonic())

    def check(self) -> None:
        if not self.remaining_s:
            raise DeviceError(Fault.BUSY, f"The loan of {self.device} has expired", "Start again.")


@contextmanager
def borrowed(
    home: Path, device: str, borrower: str, *, for_s: float = USUAL_LOAN_S, on_expiry: Callable[[], None] = lambda: None
) -> Iterator[Loan]:
    """Inside the block no service touches `device`. Afterwards it reads the device's settings and calibration anew."""
    if not 0 < for_s <= LONGEST_LOAN_S:
        raise InputError(f"A device cannot be borrowed for {for_s:g} s", "Ask for a day at most.")
    book = LoanBook(home)
    asked = Loan(device=device, borrower=borrower, token=secrets.token_hex(8), due_s=time.monotonic() + LONGEST_WAIT_S)
    with book.entered(asked):
        book.await_grant(asked)
        book.write(loan := asked.model_copy(update={"due_s": time.monotonic() + for_s}))
        alarm = threading.Timer(for_s, on_expiry)
        alarm.daemon = True
        alarm.start()
        try:
            yield loan
        finally:
            alarm.cancel()


class LoanBook:
    def __init__(self, home: Path) -> None:
        self._home, self._folder = home, home / LOANS_NAME

    def current(self) -> dict[str, Loan]:
        """By device, those whose borrower lives and whose time is not up."""
        loans = filter(None, map(_read, self._folder.glob("*.json")))
        return {loan.device: loan for loan in loans if loan.remaining_s and self._is_held(loan.device)}

    def grant(self, loan: Loan) -> None:
        self._path(loan.device, f"{loan.token}.granted").touch()

    def write(self, loan: Loan) -> None:
        write_atomically(self._path(loan.device, "json"), loan.model_dump_json().encode())

    @contextmanager
    def entered(self, loan: Loan) -> Iterator[None]:
        terms = self._path(loan.device, "json")
        try:
            make_folder(self._folder)
            held = self._lock(loan.device).acquire(PROBE_S)
        except Timeout:
            other = earlier.borrower if (earlier := _read(terms)) else "another program"
            raise DeviceError(Fault.BUSY, f"{loan.device} is lent to {other}", "Wait for it, or end it.") from None
        except OSError as error:
            cause = f"No loan can be noted in {self._folder}: {error.strerror}"
            raise InputError(cause, "Run this as the user who owns the home.") from None
        with held:
            try:
                leave_to_service(self._path(loan.device, "lock"))
                self.write(loan)
                yield
            finally:
                terms.unlink(missing_ok=True)
                for grant in self._folder.glob(self._path(loan.device, "*.granted").name):
                    grant.unlink(missing_ok=True)

    def await_grant(self, loan: Loan) -> None:
        """With nobody at the desk there is none to ask: a service that starts later finds the loan in the book."""
        while not self._path(loan.device, f"{loan.token}.granted").exists() and (holder := desk_holder(self._home)):
            if not loan.remaining_s:
                raise DeviceError(Fault.BUSY, f"{loan.device} is in use by {holder}", "Try again when that has ended.")
            time.sleep(GRANT_CHECK_S)

    def _is_held(self, device: str) -> bool:
        try:
            with self._lock(device).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _lock(self, device: str) -> FileLock:
        return FileLock(self._path(device, "lock"), thread_local=False)

    def _path(self, device: str, ending: str) -> Path:
        return self._folder / f"{quote(device, safe='').replace('.', '%2E')}.{ending}"


def _read(terms: Path) -> Loan | None:
    with suppress(OSError, ValidationError):
        return Loan.model_validate_json(terms.read_bytes())
    return None

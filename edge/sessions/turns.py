"""One session at a time."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from biostation.edge.sessions.conduct import Conduct, Storing
from biostation.edge.sessions.messages import Code, Ending, Refused, SessionRecord
from biostation.edge.sessions.runner import Runner

STOP_WAIT_S = 5.0


class Turns:
    def __init__(self) -> None:
        self.latest: Runner | None = None  # running, or the last one to end
        self.lock = threading.Lock()  # held from `require_free` to `begin`
        self._closing = threading.Event()

    def require_free(self) -> None:
        if self._closing.is_set():
            raise Refused(Code.STATION_FAULT, "The station is stopping", "Try again in a few seconds.")
        if runner := self.latest:
            nearly_over = runner.session.stopped.is_set() or runner.deciding
            if not runner.wait(STOP_WAIT_S if nearly_over else 0):
                cause = f"The desk is taken by {described(runner.session.record)}"
                raise Refused(Code.BUSY, cause, "Wait for it to end, or have it cancelled.")

    def begin(
        self,
        conduct: Conduct,
        work: Callable[[Conduct], AbstractContextManager[Storing]],
        on_end: Callable[[SessionRecord], None],
    ) -> None:
        self.latest = Runner(conduct, work, self._closing, on_end)

    def stop(self, ending: Ending, concerns: Callable[[SessionRecord], bool]) -> None:
        """End the running session if it is the one meant, and give it a moment to store its result."""
        with self.lock:  # a session that is stored but has not yet begun would be missed
            runner = self.latest
        if runner and concerns(runner.session.record):
            runner.stop(ending)
            runner.wait(STOP_WAIT_S)

    def if_free(self, chore: Callable[[], None]) -> None:
        """No session begins meanwhile."""
        if self.lock.acquire(blocking=False):
            try:
                if self.latest is None or self.latest.wait(0):
                    chore()
            finally:
                self.lock.release()

    def close(self) -> None:
        with self.lock:
            self._closing.set()
        self.stop(Ending.RESTARTED, lambda _: True)


def described(record: SessionRecord) -> str:
    """Who has the desk. It does not name the client."""
    return f"{record.requested_by}'s {record.kind} session ({record.channel}, since {record.started_at})"

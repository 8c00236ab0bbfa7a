"""A session's own thread: whatever happens in it, exactly one result is stored, and only then shown."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from biostation.core.errors import BiostationError, DeviceError, InputError, SpoofSuspected, TryAgain, VaultError
from biostation.edge.sessions.conduct import Conduct, Storing
from biostation.edge.sessions.face_watch import watching_faces
from biostation.edge.sessions.ledger import Conclusion
from biostation.edge.sessions.messages import Ending, Kind, SessionRecord, Verdict
from biostation.edge.sessions.session import Stopped
from biostation.edge.vault import UnknownClient
from biostation.edge.verifier.decision import Reason
from biostation.edge.verifier.enrolment import Duplicate
from biostation.edge.verifier.register import CentreUnreachable, ClientChanged

log = logging.getLogger(__name__)

STORE_AGAIN_S = 0.5
FAILURES = {
    TryAgain: Ending.POOR_SAMPLE,
    SpoofSuspected: Ending.SPOOF_SUSPECTED,
    DeviceError: Ending.DEVICE_FAULT,
    Duplicate: Ending.DUPLICATE,
    InputError: Ending.REFUSED,
}


class Runner:
    def __init__(
        self,
        conduct: Conduct,
        work: Callable[[Conduct], AbstractContextManager[Storing]],
        closing: threading.Event,
        on_end: Callable[[SessionRecord], None],
    ) -> None:
        self.session = conduct.session
        self.result: SessionRecord | None = None
        self.deciding = False
        self.ended_s = 0.0
        self._conduct, self._work, self._closing, self._on_end = conduct, work, closing, on_end
        settings = conduct.home.config.sessions
        self._allowed_s = (
            settings.enrolment_deadline_s if self.session.record.kind is Kind.ENROL else settings.deadline_s
        )
        self._deadline_s = time.monotonic() + self._allowed_s
        self._thread = threading.Thread(target=self._run, name="session", daemon=True)
        self._thread.start()

    def is_stuck(self, grace_s: float) -> bool:
        """It hangs long past its deadline, or died without a result."""
        return time.monotonic() > self._deadline_s + grace_s if self._thread.is_alive() else self.result is None

    def stop(self, ending: Ending) -> None:
        self.session.stop(ending)
        if self.result is None:
            self._conduct.desk.interrupt()

    def wait(self, timeout_s: float) -> bool:
        """True once the session has let go of the desk."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def _run(self) -> None:
        conduct = self._conduct
        timer = threading.Timer(self._allowed_s, self.stop, [Ending.TIMED_OUT])
        timer.start()
        try:
            with watching_faces(conduct.desk, conduct.models, self.stop), self._work(conduct) as storing:
                self.deciding = True
                with self.session.deciding:
                    self.session.check()
                    self._store(storing)
        except Exception as error:
            if self.result is None:
                self._store_failure(self._conclusion_of(error))
        finally:
            timer.cancel()

    def _store(self, storing: Storing) -> None:
        with self._conduct.register.transaction():
            record = self._conduct.ledger.finish(self.session.record.reference, storing())
        self.ended_s, self.result = time.monotonic(), record
        log.info("%s's %s session ended: %s, %s", record.requested_by, record.kind, record.outcome, record.reason)
        self._on_end(record)

    def _store_failure(self, conclusion: Conclusion) -> None:
        """Until the disk takes it. If the station stops first, its next start abandons the session."""
        self.deciding, logged = True, False
        while True:
            try:
                return self._store(lambda: conclusion)
            except VaultError as error:
                if not logged:
                    log.error("A session's result waits to be stored: %s", error)
                logged, self._deadline_s = True, time.monotonic()
                self.session.stop(Ending.STATION_FAULT)  # clears the screen
                if self._closing.wait(STORE_AGAIN_S):
                    return None

    def _conclusion_of(self, error: Exception) -> Conclusion:
        verifying = self.session.record.kind is Kind.VERIFY
        if isinstance(error, Stopped) or self.session.ending:
            return Conclusion(Verdict.ABANDONED, self.session.ending or Ending.STATION_FAULT)
        if isinstance(error, ClientChanged | UnknownClient):
            return Conclusion(Verdict.ABANDONED, Ending.CLIENT_CHANGED)
        if isinstance(error, CentreUnreachable):
            return Conclusion(Verdict.REFER if verifying else Verdict.FAILED, Reason.CENTRE_UNREACHABLE, str(error))
        ending = next((ending for kind, ending in FAILURES.items() if isinstance(error, kind)), Ending.STATION_FAULT)
        if verifying or ending is Ending.STATION_FAULT:
            ending = Ending.STATION_FAULT
            if isinstance(error, VaultError):
                log.error("A session failed: %s", error)
            else:  # its text may quote a name, so the log shows only its type and place
                log.error("A session failed", exc_info=error)
        reason = Reason.NOT_STORED if isinstance(error, VaultError) and self.deciding else ending
        explanation = str(error) if isinstance(error, BiostationError) else "See the station's log."
        return Conclusion(Verdict.REFER if verifying else Verdict.FAILED, reason, explanation)

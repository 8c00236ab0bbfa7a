"""A device that says nothing unless it is asked."""

import math

from biostation.drivers.driver import Driver

IDLE_INTERVAL_S = 0.2
ALERT_S = 0.5


class PolledDriver(Driver):
    """Asks seldom while nobody is there, and without a pause just after a capture begins or somebody is seen."""

    longest_silence_s = None  # each question has a deadline of its own
    _asked_s = _alerted_s = -math.inf

    def drop_stale(self) -> None:
        super().drop_stale()
        self._be_alert()

    def _be_alert(self) -> None:
        self._alerted_s = self.wire.now()

    def _time_to_ask(self) -> bool:
        now = self.wire.now()
        if now - self._asked_s < IDLE_INTERVAL_S and now - self._alerted_s > ALERT_S:
            return False
        self._asked_s = now
        return True

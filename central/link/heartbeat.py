"""What a running station and its centre tell each other between clients."""

import logging

from biostation.central.link.register import SHELF, CentreRegister
from biostation.central.messages import Heartbeat, Report

log = logging.getLogger(__name__)

EVERY_S = 15.0
ERASURES = "erasures"


class Pulse:
    def __init__(self, register: CentreRegister) -> None:
        self._register = register
        self._shelf = register.home.vault.shelf(SHELF)
        self.other_models: tuple[str, ...] = ()

    def beat(self, report: Report) -> None:
        """Report, forget whom the centre has erased, and last deliver the audit records, which it may refuse."""
        line, backlog = self._register.line, self._register.backlog
        seen = (self._shelf.get(ERASURES) or {"seen": self._register.credential.erasures_seen})["seen"]
        bulletin = line.call(Heartbeat(report, seen))
        for difference in set(bulletin.other_models) - set(self.other_models):
            log.warning("This station needs the centre's release and models folder: %s", difference)
        self.other_models = bulletin.other_models
        if bulletin.erasures_seen != seen:
            with self._register.home.vault.transaction():
                backlog.forget_erased(bulletin.erased)
                self._shelf.put(ERASURES, {"seen": bulletin.erasures_seen})
        backlog.deliver(line)

"""A running session: what the person is being asked, and whether it has been stopped."""

import threading
import time
from collections.abc import Callable

from biostation.edge.modalities.trait import Challenge
from biostation.edge.sessions.messages import DeskState, Ending, SessionRecord, Step
from biostation.edge.station.attendant import Attendant, Request


class Stopped(Exception):
    """Unwinds a session's work, and with it all its evidence."""


class Session(Attendant):
    """The attendant of its own captures. `person` is a rig's stand-in for the client, if there is one."""

    def __init__(self, record: SessionRecord, person: Attendant, on_change: Callable[[], None]) -> None:
        self.record = record
        self.ending: Ending | None = None  # why it was stopped
        self.stopped = threading.Event()
        self.deciding = threading.RLock()  # held while the result is stored, so that a stop is wholly before or after
        self._person = person
        self._on_change = on_change
        self._steps: dict[str, Step] = {}
        self._challenge: tuple[Challenge, float] | None = None

    def stop(self, ending: Ending) -> None:
        with self.deciding:
            self.ending = self.ending or ending
            self.stopped.set()
        self._on_change()

    def check(self) -> None:
        if self.stopped.is_set():
            raise Stopped

    def state(self) -> DeskState:
        if self.stopped.is_set():
            return DeskState()
        dot = None
        if shown := self._challenge:
            [(x, y)] = shown[0].position_at(time.monotonic() - shown[1])
            dot = float(x), float(y)
        return DeskState(session=self.record.view(), steps=tuple(self._steps.copy().values()), dot=dot)

    def show(self, trait: str, device: str, **changes: object) -> None:
        self._steps[trait] = self._steps.get(trait, Step(trait=trait, device=device)).model_copy(update=changes)
        self._on_change()

    def ask(self, request: Request) -> None:
        self.check()
        asked = {name: getattr(request, name) for name in ("prompt", "hint", "number", "total")}
        self.show(request.trait, request.device, state="asked", **asked)
        self._person.ask(request)

    def begin(self, request: Request) -> None:
        if request.challenge:
            self._challenge = request.challenge, time.monotonic()
        self._person.begin(request)

    def finished(self, request: Request) -> bool:
        self.check()
        return self._person.finished(request)

    def thank(self, request: Request) -> None:
        if request.challenge:
            self._challenge = None
        self.show(request.trait, request.device, state="done")
        self._person.thank(request)

"""Jobs that a long-running process does again and again."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from biostation.core.errors import BiostationError

STOP_WAIT_S = 5.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chore:
    name: str
    every_s: float
    job: Callable[[], object]
    first_after_s: float = 0.0


@contextmanager
def doing(chores: Iterable[Chore]) -> Iterator[None]:
    """Each has a thread, so that a long backup holds up no loan. One that fails is tried again at its next turn."""
    closing = threading.Event()
    threads = [threading.Thread(target=_repeat, args=(each, closing), name=each.name, daemon=True) for each in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        closing.set()
        deadline_s = time.monotonic() + STOP_WAIT_S
        for thread in threads:
            thread.join(deadline_s - time.monotonic())


def _repeat(chore: Chore, closing: threading.Event) -> None:
    pause_s, logged = chore.first_after_s, None
    while not closing.wait(pause_s):
        pause_s = chore.every_s
        try:
            chore.job()
            logged = None
        except Exception as error:
            foreseen = isinstance(error, BiostationError)  # any other's text may quote a name
            trouble = str(error) if foreseen else type(error).__name__
            if trouble != logged:
                log.error("The %s failed: %s", chore.name, trouble, exc_info=not foreseen)
            logged = trouble

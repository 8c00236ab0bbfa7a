"""A log that neither a stranger nor a long outage can fill."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from biostation.core.errors import BiostationError

log = logging.getLogger(__package__)

REPEAT_AFTER_S = 300.0


class QuietLog:
    """Each line is written at most once in a while. Lines must come from a small set, never from a message."""

    def __init__(self) -> None:
        self._due_s: dict[str, float] = {}

    def write(self, level: int, line: str, error: Exception | None = None) -> bool:
        if (now_s := time.monotonic()) < self._due_s.get(line, now_s):
            return False
        self._due_s[line] = now_s + REPEAT_AFTER_S
        log.log(level, "%s", line, exc_info=error)
        return True

    @contextmanager
    def guarding(self, work: str) -> Iterator[None]:
        """An exception would end its thread, after which paho takes messages and sends none."""
        try:
            yield
        except BiostationError as error:
            self.write(logging.ERROR, f"MQTT could not {work}: {error}")
        except Exception as error:
            self.write(logging.ERROR, f"MQTT could not {work}: {type(error).__name__}", error)

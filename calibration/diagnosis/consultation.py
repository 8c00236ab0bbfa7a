"""How a doctor learns about devices that the service holds: it leaves a mark in the home, and gets figures back."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from pydantic import ValidationError

from biostation.calibration.diagnosis.survey import Listening, Survey
from biostation.core.errors import BiostationError
from biostation.core.storage import write_atomically

WANTED_NAME = "survey.wanted"
ANSWER_NAME = "survey.json"
ANSWER_EVERY_S = 0.5
LINGER_S = 15.0  # the service listens on after the last mark, while the doctor waits for a broker, say
ANSWER_DEADLINE_S = 10.0
ANSWER_CHECK_S = 0.1


class Answerer:
    """The service's side. Call `round` every ANSWER_EVERY_S."""

    def __init__(self, home: Path, listen: Callable[[], Listening], broker_healthy: Callable[[], bool | None]) -> None:
        self._home, self._listen, self._broker_healthy = home, listen, broker_healthy
        self._listening: Listening | None = None
        self._until_s = 0.0
        self._resources = ExitStack()

    def round(self) -> None:
        with suppress(FileNotFoundError):
            (self._home / WANTED_NAME).unlink()
            self._until_s = time.monotonic() + LINGER_S
        if time.monotonic() > self._until_s:
            self.close()
            return
        if not self._listening:
            self._resources.callback((self._home / ANSWER_NAME).unlink, missing_ok=True)
            self._listening = self._resources.enter_context(self._listen())
        survey = self._listening.survey().model_copy(update={"broker_healthy": self._broker_healthy()})
        write_atomically(self._home / ANSWER_NAME, survey.model_dump_json().encode())

    def close(self) -> None:
        self._listening = None
        self._resources.close()


def ask_service(home: Path, holder: str) -> Survey:
    """The next survey that the program at the desk writes."""
    asked_s = time.monotonic()
    while time.monotonic() - asked_s < ANSWER_DEADLINE_S:
        try:
            (home / WANTED_NAME).touch()
        except OSError as error:
            cause = f"The service cannot be asked about its devices: {error.strerror}"
            raise BiostationError(cause, f"Free space in {home}, and run this as root or as its owner.") from None
        time.sleep(ANSWER_CHECK_S)
        with suppress(OSError, ValidationError):
            survey = Survey.model_validate_json((home / ANSWER_NAME).read_bytes())
            if asked_s <= survey.taken_s <= time.monotonic():
                return survey
    cause = f"The devices are held by {holder}, which does not tell how they are doing"
    raise BiostationError(cause, "Wait until it has ended. If it is the service, run `systemctl restart biostation`.")

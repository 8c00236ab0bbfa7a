"""The time of day as a test wants it."""

from datetime import UTC, datetime, timedelta

from biostation.core.errors import InputError


class RigClock:
    """It dates decisions and the audit trail, and ends results and commands. Captures and deadlines keep real time."""

    def __init__(self) -> None:
        self._shift = timedelta()
        self._stopped_at: datetime | None = None

    def now(self) -> datetime:
        return (self._stopped_at or datetime.now(UTC)) + self._shift

    def set(self, time: datetime | str) -> None:
        """Text is in ISO 8601, as in "2031-05-06 09:00Z"."""
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
        if time.tzinfo is None:
            raise InputError(f"The time {time} has no time zone", "Give it one, such as tzinfo=UTC or a final Z.")
        self._shift = time - (self._stopped_at or datetime.now(UTC))

    def advance(self, **span: float) -> None:
        """By the keywords of a timedelta, such as `days=31`."""
        self._shift += timedelta(**span)

    def stop(self) -> None:
        """From now on only `set` and `advance` move it."""
        self._stopped_at = self._stopped_at or datetime.now(UTC)

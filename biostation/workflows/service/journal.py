"""The service's log, on standard error."""

import logging
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress

SYSLOG_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}
SYSLOG_DEBUG = 7


class LogFormatter(logging.Formatter):
    """An unforeseen exception is shown by its type and place alone: its text may quote a name or a sample."""

    def __init__(self, *, journal: bool) -> None:
        super().__init__()
        self._journal = journal

    def format(self, record: logging.LogRecord) -> str:
        if self._journal:  # which stamps the time itself, and takes each line as an entry
            prefix = f"<{SYSLOG_PRIORITIES.get(record.levelno, SYSLOG_DEBUG)}>"
        else:
            prefix = f"{self.formatTime(record)} {record.levelname} "
        error = record.exc_info[1] if record.exc_info else None
        return "\n".join(prefix + line for line in [*record.getMessage().splitlines(), *_places(error)])


def start_logging() -> None:
    """Ours from INFO up, and the libraries' from WARNING: below that they tell of each request."""
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter(journal=_writes_to_journal()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("biostation").setLevel(logging.INFO)
    logging.captureWarnings(True)
    threading.excepthook = _log_thread_failure


def _log_thread_failure(failure: threading.ExceptHookArgs) -> None:
    name = failure.thread.name if failure.thread else "unknown"
    logging.getLogger(__name__).error("The thread %r failed", name, exc_info=failure.exc_value)


def _writes_to_journal() -> bool:
    """systemd.exec(5): the variable alone does not tell, as a child with another standard error inherits it."""
    with suppress(OSError):
        status = os.fstat(sys.stderr.fileno())
        return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"
    return False


def _places(error: BaseException | None) -> Iterator[str]:
    if error:
        yield f"  {type(error).__name__}, raised through:"
        for frame in traceback.extract_tb(error.__traceback__):
            yield f"    {frame.filename}:{frame.lineno} in {frame.name}"
